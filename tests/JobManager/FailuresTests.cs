using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

public sealed class FailuresTests
{
    public static TheoryData<int> Cases => [.. Enumerable.Range(0, Examples.Length)];

    private static Exception[] Examples =>
        [
            new InvalidOperationException("outer", new FormatException("inner")),
            new ArgumentNullException("name"),
            new ArgumentOutOfRangeException("count", 3, "Too many."),
            new ObjectDisposedException("stream"),
            new FileNotFoundException("No such file.", "a.txt"),
            new AggregateException(new DivideByZeroException()),
            new NoUsualConstructor(7),
        ];

    [Theory]
    [MemberData(nameof(Cases))]
    public void Rebuild_KeepsTypeMessageStackAndCause(int example)
    {
        Exception original = Record.Exception((Action)(() => throw Examples[example]));

        Exception rebuilt = Failures.Rebuild(AfterTravel(Failure.From(original)));

        Assert.NotSame(original, rebuilt);
        Assert.Equal((original.GetType(), original.Message), (rebuilt.GetType(), rebuilt.Message));
        Assert.StartsWith(original.StackTrace, rebuilt.StackTrace);
        Assert.Equal(original.InnerException?.GetType(), rebuilt.InnerException?.GetType());
    }

    [Theory]
    [InlineData("Elsewhere.OddException, Elsewhere", "Elsewhere.OddException: boom")]
    [InlineData("System.Text.StringBuilder", "System.Text.StringBuilder: boom")]
    public void Rebuild_OfWhatIsNoExceptionHere_NamesTheType(string type, string message) =>
        Assert.Equal(message, Assert.IsType<DryadException>(Failures.Rebuild(new Failure(type, "boom", null))).Message);

    private static Failure AfterTravel(Failure failure) =>
        failure is null ? null : failure with { Original = null, Inner = AfterTravel(failure.Inner) };

    private sealed class NoUsualConstructor(int code) : Exception($"Code {code}.");
}
