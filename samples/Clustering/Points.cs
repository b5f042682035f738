using System.Globalization;
using DryadNet;
using DryadNet.Numerics;
using MathNet.Numerics;
using MathNet.Numerics.Distributions;

namespace Clustering;

/// <summary>The sample's two sources of points.</summary>
internal static class Points
{
    // A point is its cluster's mean, plus noise, plus a random multiple of the stretch.
    private static readonly (double Weight, double[] Mean, double[] Stretch)[] Clusters =
    [
        (0.5, [0, 0, 0], [3, 1, 0]),
        (0.3, [2, 7, 2], [-1, 2, 0.5]),
        (0.2, [9, -3, -1], [0, 0, 1]),
    ];

    public static IQueryable<double[]> Planted(DryadContext context) => context.Range(0, 30).FlatMap(seed => Draw(1000, (int)seed));

    public static bool AreRecovered(GaussianMixture mixture) =>
        Clusters.All(planted =>
            mixture.Predict(planted.Mean) is int found
            && Math.Abs(mixture.Weights[found] - planted.Weight) < 0.01
            && Distance.Euclidean(mixture.Means.Row(found).ToArray(), planted.Mean) < 0.1
        );

    /// <summary>A point for each row of a CSV file. A first line without numbers is a header.</summary>
    public static IQueryable<double[]> Read(DryadContext context, string uri) =>
        context
            .ReadCsv<string[]>(uri, new CsvOptions { HasHeader = false })
            .WithSource()
            .Where(row => row.Position > 1 || row.Value.Any(cell => Number(cell) != null))
            .Map(Parse);

    private static double[] Parse(Sourced<string[]> row) =>
        Array.ConvertAll(
            row.Value,
            cell => Number(cell) ?? throw new FormatException($"'{cell}' on line {row.Position} of {row.Uri} is not a number like -1.5.")
        );

    private static double? Number(string cell) =>
        double.TryParse(cell, NumberStyles.Float, CultureInfo.InvariantCulture, out double number) && double.IsFinite(number)
            ? number
            : null;

    // Seeded, so that a vertex that runs twice draws the same points.
    private static IEnumerable<double[]> Draw(int count, int seed)
    {
        var random = new Random(seed);
        var choice = new Categorical([.. Clusters.Select(cluster => cluster.Weight)], random);
        var noise = new Normal(random);
        for (int i = 0; i < count; i++)
        {
            (_, double[] mean, double[] stretch) = Clusters[choice.Sample()];
            double multiple = noise.Sample();
            yield return [.. mean.Zip(stretch, (m, s) => m + noise.Sample() + (multiple * s))];
        }
    }
}
