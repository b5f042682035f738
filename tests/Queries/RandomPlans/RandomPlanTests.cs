using DryadNet.Tests.RandomQueries;

namespace DryadNet.Tests.RandomPlans;

/// <summary>Random graphs of queries that share their parts, aimed at what the optimizer knows of columns, keys and order.</summary>
public sealed class RandomPlanTests
{
    [Fact]
    public void RandomPlans_GiveWhatLinqGives() =>
        Seeds.Check(
            otherwise: 15,
            (seed, folder) =>
            {
                var script = new Script(seed, []);
                return script.Difference(folder) is { } difference ? script.Shrink(folder).Difference(folder) ?? difference : null;
            }
        );
}
