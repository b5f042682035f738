using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>One weighted component of a mixture, in plain arrays.</summary>
internal sealed class Gaussian
{
    /// <summary>The axes of the covariance, each divided by the standard deviation along it.</summary>
    private readonly double[][] _whitening;
    private readonly double _logPeak;

    /// <param name="weight">Its share of the rows.</param>
    /// <param name="mean">Its centre.</param>
    /// <param name="covariance">Its covariance.</param>
    /// <param name="leastVariance">
    /// Along any axis, so that a component cannot collapse onto a point. Raising the eigenvalues to it gives the likeliest covariance
    /// within that bound, so the likelihood still never falls, as it could if a constant were added.
    /// </param>
    public Gaussian(double weight, double[] mean, Matrix<double> covariance, double leastVariance)
    {
        Evd<double> axes = covariance.Evd(Symmetricity.Symmetric);
        double[] variances = [.. axes.EigenValues.Select(value => Math.Max(value.Real, leastVariance))];
        (Weight, Mean) = (weight, mean);
        Covariance = (
            axes.EigenVectors * Matrix<double>.Build.DiagonalOfDiagonalArray(variances) * axes.EigenVectors.Transpose()
        ).ToRowArrays();
        _whitening =
        [
            .. axes.EigenVectors.ToColumnArrays().Zip(variances, (axis, variance) => Dense.Scaled(axis, 1 / Math.Sqrt(variance))),
        ];
        _logPeak = Math.Log(weight) - (variances.Sum(variance => Math.Log(Math.Tau * variance)) / 2);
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
