using static DryadNet.Vertex.Tests.Travel;

namespace DryadNet.Vertex.Tests;

public sealed class WorkerLocalTests
{
    [Fact]
    public void AllCopiesInAProcess_ShareOneValue()
    {
        var local = new WorkerLocal<MemoryStream>(() => new MemoryStream());
        MemoryStream[] values = [.. EveryWay(local).AsParallel().Select(copy => copy.Value)];

        Assert.All(values, value => Assert.Same(local.Value, value));
        Assert.Same(local.Value, EveryWay(local)[0].Value);
    }

    [Fact]
    public void AnotherProcess_MakesItsOwnValue()
    {
        var local = new WorkerLocal<int>(() => Environment.ProcessId);
        Assert.Equal(Environment.ProcessId, local.Value);
        Assert.Equal("True", OtherProcess.Run(IsOwnProcess, Convert.ToBase64String(Codec.Serialize(local))));
    }

    [Fact]
    public void Value_IsDisposed_WithTheLastScopeThatCapturedIt()
    {
        var local = new WorkerLocal<MemoryStream>(() => new MemoryStream());
        Func<long> function = () => local.Value.Length;
        (WorkerLocalScope first, WorkerLocalScope second) = (new(), new());
        first.Track(function);
        first.Track(local);
        second.Track(new { Items = new[] { local } });
        MemoryStream value = local.Value;

        first.Dispose();
        Assert.True(value.CanRead);
        second.Dispose();
        Assert.False(value.CanRead);
        Assert.True(local.Value.CanRead);
    }

    [Fact]
    public void FactoryThatThrew_IsTriedAgain()
    {
        int calls = 0;
        var local = new WorkerLocal<int>(() => ++calls == 1 ? throw new IOException() : calls);

        Assert.Throws<IOException>(() => local.Value);
        Assert.Equal((2, 2), (local.Value, local.Value));
    }

    private static string IsOwnProcess(string input) =>
        $"{Codec.Deserialize<WorkerLocal<int>>(Convert.FromBase64String(input)).Value == Environment.ProcessId}";
}
