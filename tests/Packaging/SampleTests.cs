using System.Globalization;

namespace DryadNet.Packaging.Tests;

/// <summary>The samples, as processes, against published answers.</summary>
public sealed class SampleTests : IDisposable
{
    private readonly Shell _shell = new();

    public void Dispose() => _shell.Dispose();

    [Theory]
    [InlineData(1_000, "1f5dfb3631a")]
    [InlineData(100_000, "c34e19c81885")]
    [InlineData(163_840, "1400fed7bb2c2")]
    public void Terasort_OfGeneratedRecords_HasGensortsChecksum(int count, string checksum)
    {
        string output = Run("Terasort", $"{count}", "sorted");
        Assert.Contains($"Checksum: {checksum}\nDuplicate keys: 0\nValid", output);
        string[] lines = File.ReadAllLines(_shell.Folder["sorted"]);
        Assert.Equal(count, lines.Length);
        Assert.Equal(lines.Order(StringComparer.Ordinal), lines);
        Assert.Contains("AsfAGHM5om  00000000000000000000000000000000  0000222200002222000022220000222200002222000000001111", lines);
    }

    [Fact]
    public void Terasort_WithNoArguments_SortsAMillion() => Assert.Matches("(?s)^Sorted 1,000,000 records.*\nValid", Run("Terasort"));

    [Fact]
    public void Terasort_OfAFile_OrdersKeysAsUnsignedBytes()
    {
        byte[] bytes = new byte[5_000 * 100];
        new Random(1).NextBytes(bytes);
        File.WriteAllBytes(_shell.Folder["input"], bytes);
        Run("Terasort", "input", "sorted");
        IEnumerable<byte[]> expected = bytes.Chunk(100).OrderBy(Convert.ToHexString, StringComparer.Ordinal);
        Assert.Equal(expected.SelectMany(record => record), File.ReadAllBytes(_shell.Folder["sorted"]));
    }

    [Theory]
    [InlineData("moby-dick.txt", "222,148 words, 17,144 distinct the 14,715 of 6,742 and 6,517 ")]
    [InlineData("pride-and-prejudice.txt", "125,901 words, 6,530 distinct the 4,507 to 4,243 of 3,730 ")]
    public void WordCount_OfABook_AgreesWithCoreutils(string book, string start) =>
        Assert.StartsWith(start, string.Join(' ', Fields(Run("WordCount", TestEnvironment.Data("text/" + book)))));

    [Fact]
    public void PageRank_OfGnutella_HasSixRightDigitsForEveryPage()
    {
        string edges = TestEnvironment.Data("graphs/p2p-Gnutella08.txt");
        Assert.StartsWith("6,301 pages, 20,777 links", Run("PageRank", edges));
        Assert.Equal(["367", "0.00238791", "249"], Fields(Run("PageRank", edges).Split('\n', 2)[1])[..3]);
        AssertRanks("graphs/p2p-Gnutella08.pagerank.tsv", 6e-6, Run("PageRank", edges, "1000", "10000"));
    }

    [Fact]
    public void PageRank_OfGraphalyticsDirected_IsWithinItsTolerance()
    {
        File.WriteAllLines(
            _shell.Folder["edges"],
            Rows("graphs/graphalytics/dir-input").SelectMany(row => row[1..].Select(to => $"{row[0]} {to}"))
        );
        AssertRanks("graphs/graphalytics/dir-output", 1e-4, Run("PageRank", "edges", "14", "100"));
    }

    [Fact]
    public void PageRank_OfGraphalyticsUndirected_IsWithinItsTolerance()
    {
        File.WriteAllLines(
            _shell.Folder["edges"],
            Rows("graphs/graphalytics/example-undirected.e").Select(row => $"{row[0]}\t{row[1]}\n{row[1]}\t{row[0]}")
        );
        AssertRanks("graphs/graphalytics/example-undirected-PR", 1e-4, Run("PageRank", "edges", "2", "100"));
    }

    [Theory]
    [InlineData("Terasort")]
    [InlineData("WordCount")]
    [InlineData("PageRank")]
    public void MissingFile_IsNamedWithoutAStackTrace(string sample)
    {
        (int exitCode, _, string errors) = _shell.Run("dotnet", Program(sample), "absent.txt");
        Assert.Equal(1, exitCode);
        Assert.Contains("absent.txt", errors);
        Assert.DoesNotContain("   at ", errors);
    }

    // Each sample is built in the configuration of these tests.
    private static string Program(string sample) =>
        Path.Combine(
            TestEnvironment.RepositoryRoot,
            "samples",
            sample,
            Path.GetRelativePath(Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Packaging"), AppContext.BaseDirectory),
            sample + ".dll"
        );

    private static string[] Fields(string text) => text.Split((char[])null, StringSplitOptions.RemoveEmptyEntries);

    private static IEnumerable<string[]> Rows(string dataFile) =>
        File.ReadLines(TestEnvironment.Data(dataFile)).Select(Fields).Where(row => row.Length > 0);

    private static void AssertRanks(string dataFile, double tolerance, string output)
    {
        static Dictionary<string, double> Ranks(IEnumerable<string[]> rows) =>
            rows.ToDictionary(r => r[0], r => double.Parse(r[1], CultureInfo.InvariantCulture));

        Dictionary<string, double> expected = Ranks(Rows(dataFile));
        Dictionary<string, double> actual = Ranks(output.TrimEnd().Split('\n').Skip(1).Select(Fields));
        Assert.Equal(expected.Keys.Order(), actual.Keys.Order());
        Assert.All(expected, page => Assert.Equal(page.Value, actual[page.Key], tolerance * page.Value));
    }

    private string Run(string sample, params string[] arguments) => _shell.Dotnet([Program(sample), .. arguments]);
}
