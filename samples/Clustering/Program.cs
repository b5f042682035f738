// Groups points by expectation-maximization, as section 5.5 of the DryadLINQ paper does, and draws the clusters.
using Clustering;
using DryadNet;
using DryadNet.Numerics;

if (args.Length > 3 || !int.TryParse(args.ElementAtOrDefault(1) ?? "3", out int clusters) || clusters < 1)
{
    Console.Error.WriteLine("usage: Clustering [CSV] [CLUSTERS] [PICTURE.svg]");
    return 2;
}

string picture = args.ElementAtOrDefault(2) ?? "artifacts/clusters.svg";
try
{
    using var context = DryadContext.Create();
    using var points = DistributedMatrix.From(args.Length == 0 ? Points.Planted(context) : Points.Read(context, args[0]));

    // Each round is one job over the points, which stay where they are.
    var mixture = GaussianMixture.Fit(points, clusters);

    Console.WriteLine($"{points.RowCount:N0} points in {points.ColumnCount} dimensions, {mixture.LogLikelihoods.Count} rounds");
    Console.WriteLine($"Log-likelihood: from {mixture.LogLikelihoods[0]:N1} to {mixture.LogLikelihoods[^1]:N1}");
    foreach (int i in Enumerable.Range(0, clusters).OrderByDescending(i => mixture.Weights[i]))
    {
        Console.WriteLine(
            $"Cluster {i}: {mixture.Weights[i]:P1} around ({string.Join("; ", mixture.Means.Row(i).Select(x => $"{x:G4}"))})"
        );
    }

    Picture.Draw(points, mixture, picture);
    Console.WriteLine($"Picture: {picture}");
    if (args.Length > 0)
    {
        return 0;
    }

    bool valid = Points.AreRecovered(mixture);
    Console.WriteLine(valid ? "Valid: these are the planted clusters" : "INVALID: other clusters were planted");
    return valid ? 0 : 1;
}
// The debug context does not wrap a cause in a DryadException.
catch (Exception error)
    when (error
            is DryadException
                or IOException
                or UnauthorizedAccessException
                or ArgumentException
                or FormatException
                or ArithmeticException
    )
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
