using MathNet.Numerics.LinearAlgebra;
using static DryadNet.Numerics.Tests.Data;

namespace DryadNet.Numerics.Tests;

public sealed class AlgebraTests
{
    [Theory]
    [InlineData("local")]
    [InlineData("debug")]
    public void Operations_AgreeWithMathNet(string target)
    {
        (Matrix<double> a, Matrix<double> b, Matrix<double> small) = (Normal(500, 4, 1), Normal(500, 4, 2), Normal(4, 2, 3));
        (Vector<double> u, Vector<double> v) = (a.Column(1), b.Column(0));
        using DryadContext context = Context(target);
        (DistributedMatrix da, DistributedMatrix db, DistributedVector dv) = (context.Spread(a), context.Spread(b), context.Spread(v));
        Near(a + (2 * b), da.Add(db.Scale(2)).Collect());
        Near(a.SubMatrix(0, 500, 1, 2) - (b * small), da.Columns(1..^1).Subtract(db.Multiply(small)).Collect());
        Near(a * small, da.Multiply(small).Collect());
        Near(a * small.Column(0), da.Multiply(small.Column(0)).Collect());
        Near(a.TransposeThisAndMultiply(b * small), da.TransposeMultiply(db.Multiply(small)));
        Near(a.TransposeThisAndMultiply(a), da.TransposeMultiply(da));
        Near(a.TransposeThisAndMultiply(v), da.TransposeMultiply(dv));
        Near(a.ColumnSums() / 500, da.Mean());
        Near(u - (2 * v), da.Column(1).Add(dv).Subtract(dv.Scale(3)).Collect());
        Assert.Equal(u * v, da.Column(1).Dot(dv), 1e-9);
        Assert.Equal(v.Sum(), dv.Sum(), 1e-9);
        Assert.Equal(v.L2Norm(), dv.Norm(), 1e-9);
    }

    [Fact]
    public void Covariance_OfPointsFarFromZero_KeepsItsDigits()
    {
        Matrix<double> points = Normal(2000, 3, 4) * Normal(3, 3, 5);
        using DryadContext context = Context();
        Near(Covariance(points), context.Spread(points + 1e8).Covariance(), 1e-6);
    }

    [Fact]
    public void Rows_ThatMakeNoMatrix_AreRefusedWithTheCause()
    {
        using DryadContext context = Context();
        string Refusal(params double[][] rows) =>
            Assert.Throws<ArgumentException>(() => DistributedMatrix.From(context.From(rows))).Message;
        Assert.Contains("at least one row", Refusal());
        Assert.Contains("some have 1 values and some 2", Refusal([1, 2], [3]));
        Assert.Contains("NaN", Refusal([1, 2], [3, double.NaN]));
        Assert.Contains("null", Refusal([1, 2], null));
        Assert.Contains("but these have 0", Refusal([], []));
        Assert.Contains(
            "must have 3 rows, but has 2",
            Assert.Throws<ArgumentException>(() => context.Spread(Normal(3, 2, 1)).Add(context.Spread(Normal(2, 2, 1)))).Message
        );
    }
}
