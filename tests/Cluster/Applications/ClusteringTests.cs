using System.Xml.Linq;
using static DryadNet.Cluster.Tests.SampleRunner;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class ClusteringTests(SharedCluster shared) : IDisposable
{
    private readonly SampleRunner _runner = new(shared);

    public void Dispose() => _runner.Dispose();

    [Theory]
    [InlineData("debug")]
    [InlineData("local")]
    [InlineData("cluster")]
    public void NoArguments_RecoversAndDrawsThePlantedClusters(string target)
    {
        Assert.Matches(
            @"(?s)^30,000 points in 3 dimensions.*: 50\.\d%.*: (29|30)\.\d%.*: (19|20)\.\d%.*\nValid",
            _runner.Succeed(target, Sample("Clustering"))
        );
        int[] dots = DotsOfEachColour("artifacts/clusters.svg");
        Assert.Equal((3, 3000), (dots.Length, dots.Sum()));
    }

    [Theory]
    [InlineData("x;y\r\n0;0\r\n2;0\r\n1;3\r\n100;50\r\n102;52\r\n", "(1; 1)", "(101; 51)")]
    [InlineData("0\n2\n1\n100\n102", "(1)", "(101)")]
    public void Csv_WithOrWithoutAHeader_IsClustered(string csv, string larger, string smaller)
    {
        string output = _runner.Succeed("debug", Sample("Clustering", _runner.Folder.Write("points.csv", csv), "2", "two.svg"));
        Assert.Contains($"60.0% around {larger}", output);
        Assert.Contains($"40.0% around {smaller}", output);
        Assert.Equal([2, 3], DotsOfEachColour("two.svg").Order());
    }

    [Theory]
    [InlineData("local", "x,y\n1,2\n3,NA\n", "'NA' on line 3")]
    [InlineData("debug", "1,2\n3\n", "equally long")]
    public void BadInput_GivesAMessage(string target, string csv, string message) =>
        Assert.Contains(message, _runner.Fail(target, Sample("Clustering", _runner.Folder.Write("points.csv", csv))));

    private int[] DotsOfEachColour(string picture) =>
        [
            .. XDocument
                .Load(_runner.Folder[picture])
                .Descendants()
                .Where(shape => shape.Name.LocalName == "ellipse")
                .CountBy(dot => (string)dot.Attribute("style"))
                .Select(colour => colour.Value),
        ];
}
