using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class ReplayTests(SharedCluster shared) : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void BadLineInALargeInput_IsNamed_AndReplayReproducesIt_UntilItIsMended()
    {
        string[] lines = [.. Enumerable.Range(1_000_000, 1_000_000).Select(n => $"{n}")];
        lines[876_542] = "18765x2";
        File.WriteAllLines(_folder["numbers.txt"], lines);
        string output = _folder.Write("out.txt", "old");
        using DryadContext context = shared.Cluster.Connect(TestCluster.Predictable with { PartitionBytes = 1 << 20 });
        DryadJobException error = Assert.Throws<DryadJobException>(() =>
            context.ReadLines(_folder["numbers.txt"]).Select(line => $"{Parse(line)}").WriteLines(output)
        );
        Assert.Matches(@"numbers\.txt\D+876543\b", error.Message);
        Assert.EndsWith($"dryad replay {error.JobId} {error.VertexId} --head {shared.Cluster.Url}", error.Message);
        Assert.Contains(
            $"dryad replay {error.JobId} {error.VertexId} --head {shared.Cluster.Url}\n",
            ChildProcess.Succeed(ChildProcess.Dryad("job", error.JobId), shared.Cluster.Variables)
        );
        context.Dispose();
        shared.Cluster.AssertNothingLeft();

        (int code, _, string errors) = Replay(error);
        Assert.Equal(1, code);
        Assert.Matches(@"numbers\.txt\D+876543\b", errors);
        Assert.Contains($"System.FormatException: {error.InnerException.Message}", errors);
        Assert.Matches(@"(?s)ReplayTests\.Parse.*ReplayTests\.cs:line \d+.*DryadNet\.Generated\.cs:line \d+", errors);

        DateTime written = File.GetLastWriteTimeUtc(_folder["numbers.txt"]);
        lines[876_542] = "1876542";
        File.WriteAllLines(_folder["numbers.txt"], lines);
        File.SetLastWriteTimeUtc(_folder["numbers.txt"], written);
        (code, _, errors) = Replay(error);
        Assert.True(code == 0, errors);
        Assert.Equal(["numbers.txt", "out.txt"], _folder.Files());
        Assert.Equal("old", File.ReadAllText(output));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void VertexAfterAShuffle_GetsTheSameRowsAndCapturedValues(bool onCluster)
    {
        using DryadContext context = onCluster ? shared.Cluster.Connect() : DryadContext.Local(TestCluster.Predictable);
        Dictionary<string, int> limits = new() { ["k3"] = 700 };
        IQueryable<string> groups = context
            .From(Enumerable.Range(0, 5000).Select(n => new { Key = $"k{n % 7}", Value = n }), 6)
            .GroupBy(row => row.Key, row => row.Value)
            .Select(group => Check(group.Key, group.ToList(), limits));
        DryadJobException error = Assert.Throws<DryadJobException>(() => groups.ToList());
        context.Dispose();

        (int code, string output, string errors) = Replay(error);
        Assert.Equal(1, code);
        int[] expected = [.. Enumerable.Range(0, 5000).Where(n => n % 7 == 3)];
        Assert.Contains($"InvalidDataException: k3 has {expected.Length} rows that add up to {expected.Sum()}, over 700.", errors);
        Assert.Contains("checking k3", output);
    }

    [Fact]
    public void VertexThatWritesFoldersByValue_OpensNoOutputInAReplay()
    {
        using var context = DryadContext.Local();
        var rows = context.Range(0, 5000, 1).Select(n => new { Key = 0, Value = 1 / (4999 - n) });
        DryadJobException error = Assert.Throws<DryadJobException>(() =>
            rows.WriteCsv(_folder["out/"], write: new() { PartitionBy = ["Key"] })
        );

        Assert.Contains(nameof(DivideByZeroException), Replay(error).Errors);
        Assert.Empty(Directory.GetFileSystemEntries(_folder.Path));
    }

    [Fact]
    public void VertexThatCrashesItsProcess_LeavesItsLastWords_AndCrashesTheReplay()
    {
        using DryadContext context = shared.Cluster.Connect(TestCluster.Predictable with { MaxAttempts = 2 });
        DryadJobException error = Assert.Throws<DryadJobException>(() => context.From([41], 1).Select(n => Exit(n + 1)).ToList());
        Assert.Contains("leaving with 42", ChildProcess.Succeed(ChildProcess.Dryad("logs", error.JobId), shared.Cluster.Variables));
        Assert.Equal(42, Replay(error).Code);
    }

    [Fact]
    public void Replay_WaitsForADebugger_AndKnowsOnlyTheVertexThatFailed()
    {
        using var context = DryadContext.Local();
        DryadJobException error = Assert.Throws<DryadJobException>(() =>
            context.From(["1", "x"]).Select(text => Parse(text)).Take(2).ToList()
        );
        (int code, _, string errors) = ChildProcess.Run(ChildProcess.Dryad("replay", error.JobId, "s9.v9"), Variables);
        Assert.Equal(1, code);
        Assert.EndsWith($"dryad replay {error.JobId} {error.VertexId}\n", errors);

        using var waiting = new ChildProcess([.. CommandIn(error), "--wait-for-debugger"], Variables);
        Eventually.Holds(() => waiting.Errors.Contains("Waiting for a debugger") || waiting.HasExited, "the replay to wait");
        int host = int.Parse(Regex.Match(waiting.Errors, @"process (\d+)").Groups[1].Value);
        Assert.True(ChildProcess.IsAlive(host));
        waiting.Send(Signal.Terminate);
        Assert.NotEqual(0, waiting.WaitForExit());
        Assert.False(ChildProcess.IsAlive(host));
        Assert.DoesNotContain("FormatException", waiting.Errors);
    }

    private Dictionary<string, string> Variables =>
        new() { ["DRYADNET_TOKEN"] = shared.Cluster.Token, ["DRYADNET_JOBS"] = Environment.GetEnvironmentVariable("DRYADNET_JOBS") };

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static int Parse(string text) => int.Parse(text) + 1;

    private static string Check(string key, List<int> values, Dictionary<string, int> limits)
    {
        if (!limits.TryGetValue(key, out int limit))
        {
            return key;
        }

        Console.WriteLine($"checking {key}");
        throw new InvalidDataException($"{key} has {values.Count} rows that add up to {values.Sum()}, over {limit}.");
    }

    private static int Exit(int code)
    {
        Console.WriteLine($"leaving with {code}");
        Environment.Exit(code);
        return code;
    }

    private static string[] CommandIn(DryadJobException error)
    {
        Assert.Contains("dryad replay", error.Message);
        return ChildProcess.Dryad(error.Message.Split("dryad ")[^1].Split(' '));
    }

    private (int Code, string Output, string Errors) Replay(DryadJobException error) => ChildProcess.Run(CommandIn(error), Variables);
}
