using DryadNet.Numerics;
using MathNet.Numerics.LinearAlgebra;
using OxyPlot;
using OxyPlot.Annotations;
using OxyPlot.Axes;
using OxyPlot.Series;

namespace Clustering;

/// <summary>Some of the points, coloured by cluster, and around each cluster the ellipse of two standard deviations.</summary>
internal static class Picture
{
    private const int MostDots = 3000;

    public static void Draw(DistributedMatrix points, GaussianMixture mixture, string path)
    {
        // More than two columns are seen in the plane in which they vary most. A single one lies along a line.
        bool isProjected = points.ColumnCount > 2 && points.RowCount > 1;
        Matrix<double> plane = isProjected
            ? PrincipalComponents.Fit(points, 2).Axes
            : CreateMatrix.DenseIdentity<double>(points.ColumnCount, 2);
        ILookup<int, double[]> dots = points.Rows.Shuffle().Take(MostDots).ToLookup(mixture.Predict);

        string axis = isProjected ? "Principal axis" : "Column";
        var plot = new PlotModel
        {
            Title = $"{mixture.Weights.Count} clusters of {points.RowCount:N0} points",
            Background = OxyColors.White,
            Padding = new OxyThickness(16),
            Axes =
            {
                new LinearAxis
                {
                    Position = AxisPosition.Bottom,
                    Title = $"{axis} 1",
                    AxisTitleDistance = 12,
                },
                new LinearAxis
                {
                    Position = AxisPosition.Left,
                    Title = $"{axis} 2",
                    AxisTitleDistance = 12,
                },
            },
        };
        for (int i = 0; i < mixture.Weights.Count; i++)
        {
            var colour = OxyColor.FromHsv((0.6 + ((double)i / mixture.Weights.Count)) % 1, 0.8, 0.75);
            plot.Series.Add(
                new LineSeries
                {
                    ItemsSource = dots[i].Select(dot => At(CreateVector.Dense(dot) * plane)),
                    LineStyle = LineStyle.None,
                    MarkerType = MarkerType.Circle,
                    MarkerSize = 2,
                    MarkerFill = OxyColor.FromAColor(110, colour),
                }
            );
            Vector<double> mean = mixture.Means.Row(i) * plane;
            Matrix<double> covariance = plane.Transpose() * mixture.Covariances[i] * plane;
            plot.Series.Add(new LineSeries { ItemsSource = Ellipse(mean, covariance), Color = colour });
            plot.Annotations.Add(
                new TextAnnotation
                {
                    Text = $"Cluster {i}",
                    TextPosition = At(mean),
                    FontSize = 16,
                    StrokeThickness = 0,
                }
            );
        }

        new FileInfo(path).Directory?.Create();
        using FileStream file = File.Create(path);
        SvgExporter.Export(plot, file, width: 900, height: 650, isDocument: true);
    }

    private static IEnumerable<DataPoint> Ellipse(Vector<double> mean, Matrix<double> covariance)
    {
        var axes = covariance.Svd();
        Matrix<double> radii = 2 * axes.U * axes.W.PointwiseSqrt();
        return Enumerable
            .Range(0, 101)
            .Select(step => At(mean + (radii * CreateVector.Dense([Math.Cos(Math.Tau * step / 100), Math.Sin(Math.Tau * step / 100)]))));
    }

    private static DataPoint At(Vector<double> place) => new(place[0], place[1]);
}
