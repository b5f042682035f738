using System.Numerics.Tensors;

namespace DryadNet.Numerics;

/// <summary>Arithmetic on plain arrays, which is what travels to and from the workers.</summary>
internal static class Dense
{
    public static double[] Sum(double[] left, double[] right) => AddInto([.. left], right);

    public static double[] Difference(double[] left, double[] right)
    {
        double[] difference = new double[left.Length];
        TensorPrimitives.Subtract(left, right, difference);
        return difference;
    }

    public static double[] AddInto(double[] sum, double[] values)
    {
        TensorPrimitives.Add(sum, values, sum);
        return sum;
    }

    public static double[] Scaled(double[] values, double factor)
    {
        double[] scaled = new double[values.Length];
        TensorPrimitives.Multiply(values, factor, scaled);
        return scaled;
    }

    public static double[] Dots(double[][] vectors, double[] other) =>
        Array.ConvertAll(vectors, vector => TensorPrimitives.Dot(vector, other));

    /// <summary>Adds a multiple of the outer product to a matrix that lies row by row.</summary>
    public static double[] AddOuter(double[] matrix, ReadOnlySpan<double> left, ReadOnlySpan<double> right, double factor)
    {
        for (int i = 0; i < left.Length; i++)
        {
            Span<double> row = matrix.AsSpan(i * right.Length, right.Length);
            TensorPrimitives.MultiplyAdd(right, factor * left[i], row, row);
        }

        return matrix;
    }

    /// <summary>The first of the nearest centres, and the square of its distance.</summary>
    public static (int Index, double Squared) Nearest(IReadOnlyList<double[]> centres, ReadOnlySpan<double> point)
    {
        (int nearest, double least) = (0, double.PositiveInfinity);
        for (int i = 0; i < centres.Count; i++)
        {
            double distance = TensorPrimitives.Distance(centres[i], point);
            if (distance < least)
            {
                (nearest, least) = (i, distance);
            }
        }

        return (nearest, least * least);
    }
}
