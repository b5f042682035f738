using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>One weighted component of a mixture, in plain arrays.</summary>
internal sealed class Gaussian
{
    /// <summary>
    /// Along any axis, so that a component cannot collapse onto a point. Raising the eigenvalues to it gives the likeliest covariance
    /// within that bound, so the likelihood still never falls, as it could if a constant were added.
    /// </summary>
    private const double LeastVariance = 1e-9;

    /// <summary>Turns an offset from the mean into standard deviations along each axis of the covariance.</summary>
    private readonly double[][] _whitening;
    private readonly double _logPeak;

    /// <param name="weight">Its share of the rows.</param>
    /// <param name="mean">Its centre.</param>
    /// <param name="covariance">Its covariance.</param>
    /// <param name="units">
    /// The usual spread of each column. The covariance is factorized in these units, or the rounding of a wide column would drown a narrow one.
    /// </param>
    public Gaussian(double weight, double[] mean, Matrix<double> covariance, Vector<double> units)
    {
        Evd<double> axes = covariance.PointwiseDivide(units.OuterProduct(units)).Evd(Symmetricity.Symmetric);
        double[] variances = [.. axes.EigenValues.Select(value => Math.Max(value.Real, LeastVariance))];
        (Weight, Mean) = (weight, mean);
        Matrix<double> root = axes.EigenVectors.MapIndexed((column, axis, value) => value * units[column] * Math.Sqrt(variances[axis]));
        Covariance = root.TransposeAndMultiply(root).ToRowArrays();
        _whitening = axes
            .EigenVectors.MapIndexed((column, axis, value) => value / units[column] / Math.Sqrt(variances[axis]))
            .ToColumnArrays();
        _logPeak = Math.Log(weight) - (variances.Sum(variance => Math.Log(Math.Tau * variance)) / 2) - units.Sum(Math.Log);
    }

    public double Weight { get; }

    public double[] Mean { get; }

    public double[][] Covariance { get; }

    /// <summary>Writes how likely each component is to have made a point, and returns the logarithm of the mixture's density there.</summary>
    public static double Share(Gaussian[] components, double[] point, Span<double> shares)
    {
        Span<double> offset = stackalloc double[point.Length];
        for (int i = 0; i < components.Length; i++)
        {
            TensorPrimitives.Subtract(point, components[i].Mean, offset);
            shares[i] = components[i]._logPeak;
            foreach (double[] axis in components[i]._whitening)
            {
                double deviations = TensorPrimitives.Dot(axis, offset);
                shares[i] -= deviations * deviations / 2;
            }
        }

        // Densities far from every component are too small for a double, but their ratios are not.
        double greatest = TensorPrimitives.Max<double>(shares);
        TensorPrimitives.Subtract(shares, greatest, shares);
        TensorPrimitives.Exp(shares, shares);
        double total = TensorPrimitives.Sum<double>(shares);
        TensorPrimitives.Divide(shares, total, shares);
        return greatest + Math.Log(total);
    }
}
