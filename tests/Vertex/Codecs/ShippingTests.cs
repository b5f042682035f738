using System.Data.Common;
using System.Net.Sockets;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex.Tests;

public sealed class ShippingTests
{
    [Theory]
    [InlineData(typeof(FileStream), "FileStream is a stream")]
    [InlineData(typeof(List<Order>), "List<Order>[].Audit.Output has the type Stream, which is a stream")]
    [InlineData(typeof(Dictionary<int, Task<int>>), "[].value has the type Task<Int32>, which is a task")]
    [InlineData(typeof(Socket[]), "a network connection")]
    [InlineData(typeof((int, ManualResetEvent)), ".Item2 has the type ManualResetEvent")]
    [InlineData(typeof(CancellationTokenSource), "a signal")]
    [InlineData(typeof(GCHandle), "a handle")]
    [InlineData(typeof(DbConnection), "a database connection")]
    [InlineData(typeof(DryadTable<int>), "a query")]
    [InlineData(typeof(Pointing), "Pointing.Address has the type Byte*, which is a pointer")]
    [InlineData(typeof(Native), "a native handle")]
    public void TypeThatIsNotData_IsRefused_WithThePathToIt(Type type, string expected) =>
        Assert.Contains(expected, Shipping.Refusal(type));

    [Theory]
    [InlineData(typeof(object))]
    [InlineData(typeof(IQueryable<int>))]
    [InlineData(typeof(Func<int, int>))]
    [InlineData(typeof((nint, Uri, Type, Lock, Exception)))]
    [InlineData(typeof(WorkerLocal<Stream>))]
    public void TypeThatMayBeData_IsAccepted(Type type) => Assert.Null(Shipping.Refusal(type));

    [Fact]
    public void Value_IsJudgedByWhatItHolds()
    {
        var cycle = new List<object> { new Order(new Audit(null)), (object)typeof(Stream) };
        cycle.Add(cycle);

        Assert.Null(Shipping.Refusal(cycle));
        cycle.Add(new { Pending = (object)Task.FromResult(1) });
        Assert.Equal("List<Object>[].Pending has the type Task<Int32>, which is a task", Shipping.Refusal(cycle));
        Assert.Contains("a pointer", Shipping.Refusal((object)default(Pointing)));
        Assert.Contains("a pointer", Assert.Throws<DryadException>(() => Codec.Serialize(default(Pointing))).Message);
    }

    [Fact]
    public void Iterator_IsNotRun_ToCheckIt() =>
        Assert.Null(Shipping.Refusal(Enumerable.Range(0, 1).Select<int, object>(_ => throw new InvalidOperationException())));

    [Fact]
    public void Checks_DoNotLoadMessagePack() => Assert.Equal("DryadNet.Vertex", OtherProcess.Run(CheckAndListAssemblies));

    [Fact]
    public void Assemblies_AreThoseOfRunTimeTypesAndMethods()
    {
        Assert.Contains(typeof(ShippingTests).Assembly, Shipping.AssembliesOf(new object[] { new List<Order>() }));
        Assert.Contains(typeof(Assert).Assembly, Shipping.AssembliesOf(new Action<bool>(Assert.True)));
        Assert.Contains(typeof(Assert).Assembly, Shipping.AssembliesOf(new[] { typeof(List<Assert>) }));
        Assert.DoesNotContain(typeof(ShippingTests).Assembly, Shipping.AssembliesOf(new object[] { 1, "a" }));
    }

    private static string CheckAndListAssemblies(string input)
    {
        Func<int> function = () => input.Length;
        object[] values = [function, new Dictionary<string, Order> { [""] = new(null) }, (1, 2.0)];
        using var scope = new WorkerLocalScope();
        scope.Track(values);
        return Shipping.Refusal(values)
            + (ObjectSizer.HeapBytes(values) > 0 && Codec<string>.Clone(input) == input ? "" : "?")
            + string.Join(
                ' ',
                AppDomain
                    .CurrentDomain.GetAssemblies()
                    .Select(assembly => assembly.GetName().Name)
                    .Where(name => name is "MessagePack" or "DryadNet.Vertex")
            );
    }

    private sealed record Audit(Stream Output);

    private sealed record Order(Audit Audit);

    private unsafe struct Pointing(byte* address)
    {
        public byte* Address = address;
    }

    private sealed record Native(nint Handle) : IDisposable
    {
        public void Dispose() => Marshal.FreeHGlobal(Handle);
    }
}
