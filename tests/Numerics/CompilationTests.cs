using System.Reflection;
using static DryadNet.Numerics.Tests.Data;

namespace DryadNet.Numerics.Tests;

/// <summary>Alone, because it watches what the whole process loads.</summary>
[CollectionDefinition(DisableParallelization = true)]
[Collection(typeof(CompilationTests))]
public sealed class CompilationTests
{
    [Fact]
    public void TenRounds_NeedNoMoreCodeThanOne()
    {
        static Assembly[] Generated() => [.. AppDomain.CurrentDomain.GetAssemblies().Where(a => a.GetName().Name == "DryadNet.Generated")];
        using DryadContext context = Context("local");
        DistributedMatrix points = context.Spread(Normal(500, 2, 9));
        void Fit(int rounds)
        {
            var options = new FitOptions { MaxRounds = rounds, Tolerance = 0 };
            Assert.Equal(rounds, GaussianMixture.Fit(points, 3, options, TestContext.Current.CancellationToken).LogLikelihoods.Count);
            Assert.Equal(rounds, KMeans.Fit(points, 3, options, TestContext.Current.CancellationToken).Costs.Count);
        }

        Fit(1);
        Assembly[] before = Generated();
        Fit(10);
        Assert.NotEmpty(before);
        Assert.Empty(Generated().Except(before));
    }
}
