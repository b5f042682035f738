using System.Text.Json.Nodes;
using DryadNet.Watching;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class LogsTests(SharedCluster shared)
{
    [Fact]
    public void LocalJob_PrintsToItsConsole_AndLogsTellWhichAttemptDid()
    {
        using var folder = new TempFolder();
        Dictionary<string, string> variables = new() { ["DRYADNET_JOBS"] = folder.Path };
        (int code, string output, string errors) = ChildProcess.Run(ChildProcess.Client("talk"), variables);
        Assert.Equal(0, code);
        Assert.Equal(["", "1", "out 0", "out 1"], output.Split('\n').Order(StringComparer.Ordinal));
        Assert.Equal(["", "error 0", "error 1"], errors.Split('\n').Order(StringComparer.Ordinal));

        JsonArray attempts = JsonNode.Parse(ChildProcess.Succeed(ChildProcess.Dryad("logs", "last", "--json"), variables)).AsArray();
        Assert.Equal(["out 0\nerror 0\n", "out 1\nerror 1\n"], attempts.Select(attempt => (string)attempt["printed"]).Order());
    }

    [Fact]
    public void ClusterJob_HasWhatEveryWorkerPrintedAndThrew()
    {
        using DryadContext context = shared.Cluster.Connect();
        Gate gate = shared.Cluster.NewGate();
        Task<long> job = Eventually.Start(() =>
            context.Range(0, 3, 3).Select(n => Talk(n, gate)).HashPartition(n => 0, 1).Sum(n => Refuse(n))
        );
        string[] workers = gate.WaitForHeld(3);
        gate.Open();
        string id = Assert.Throws<DryadJobException>(() => job.Outcome()).JobId;

        string logs = ChildProcess.Succeed(ChildProcess.Dryad("logs", id), shared.Cluster.Variables);
        Assert.All(workers, worker => Assert.Matches($@"== s\d\.v\d\.a\d+ on {worker}: succeeded\n{worker}\tsays  \[2J\n", logs));
        Assert.Matches(@": failed\nrefusing\n.*Refuse\(n\).* failed:\nSystem.InvalidOperationException: No\.\n +at .*Refuse", logs);
    }

    [Theory]
    [InlineData(10, 3)]
    [InlineData(2 * PrintedText.EndChars, 1000)]
    [InlineData((2 * PrintedText.EndChars) + 1, 7)]
    [InlineData(100_000, 30_000)]
    public void LongText_KeepsItsStartAndItsEnd(int length, int pieceLength)
    {
        string text = new Random(length).GetString("abcdefgh", length);
        var printed = new PrintedText();
        text.Chunk(pieceLength).ToList().ForEach(piece => printed.Add(piece, endsLine: false));
        int dropped = length - (2 * PrintedText.EndChars);
        Assert.Equal(
            dropped <= 0
                ? text
                : FormattableString.Invariant(
                    $"{text[..PrintedText.EndChars]}\n[{dropped:N0} characters left out]\n{text[^PrintedText.EndChars..]}"
                ),
            printed.Read()
        );
    }

    private static long Talk(long n, Gate gate)
    {
        Console.WriteLine($"{Gate.Worker}\tsays \e[2J");
        return gate.Hold(n);
    }

    private static long Refuse(long n)
    {
        Console.Error.WriteLine("refusing");
        throw new InvalidOperationException("No.");
    }
}
