namespace DryadNet.Bench;

/// <summary>Many passes over a materialized table of objects that hold arrays, beside the same passes over a list on one thread.</summary>
internal static class LoopContests
{
    private const int Passes = 30;
    private const int Features = 10;

    public static Contest[] All { get; } =
    [
        Of(
            "sums",
            points => Enumerable.Range(0, Passes).Sum(pass => points.Sum(p => p.X[pass % Features] * p.Y)),
            points => Enumerable.Range(0, Passes).Sum(pass => points.Sum(p => p.X[pass % Features] * p.Y))
        ),
        Of(
            "gradient-descent",
            points => Descend(weights => points.Fold(() => new double[Features], (sum, p) => AddGradient(sum, p, weights), Add)),
            points => Descend(weights => GradientOf(points, weights))
        ),
    ];

    private static Contest Of(string name, Func<IQueryable<Point>, double> ours, Func<List<Point>, double> plain) =>
        new(
            name,
            data =>
            {
                IQueryable<Point> table = data.Context.Range(0, data.Rows).Select(i => PointAt(i)).Materialize();
                List<Point> list = [.. Enumerable.Range(0, data.Rows).Select(i => PointAt(i))];
                return new Sides(() => Lap.Of(() => ours(table)), () => Lap.Of(() => plain(list)));
            }
        );

    private static Point PointAt(long i)
    {
        double[] x = [.. Enumerable.Range(1, Features).Select(feature => i * feature * 7919 % 1009 / 1009.0)];
        return new Point(x, x.Sum());
    }

    /// <summary>The gradient is scaled to a fixed length, so that the steps suit any number of points.</summary>
    private static double Descend(Func<double[], double[]> gradientAt)
    {
        double[] weights = new double[Features];
        for (int pass = 0; pass < Passes; pass++)
        {
            double[] gradient = gradientAt(weights);
            double length = gradient.Sum(Math.Abs);
            weights = [.. weights.Zip(gradient, (weight, slope) => weight - (0.2 * slope / length))];
        }

        return weights.Sum(weight => weight * weight);
    }

    private static double[] GradientOf(List<Point> points, double[] weights)
    {
        double[] sum = new double[Features];
        foreach (Point point in points)
        {
            AddGradient(sum, point, weights);
        }

        return sum;
    }

    private static double[] AddGradient(double[] sum, Point point, double[] weights)
    {
        double error = -point.Y;
        for (int i = 0; i < weights.Length; i++)
        {
            error += weights[i] * point.X[i];
        }

        for (int i = 0; i < sum.Length; i++)
        {
            sum[i] += error * point.X[i];
        }

        return sum;
    }

    private static double[] Add(double[] first, double[] second) => [.. first.Zip(second, (a, b) => a + b)];

    private sealed record Point(double[] X, double Y);
}
