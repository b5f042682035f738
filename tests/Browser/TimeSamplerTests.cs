using DryadNet.Vertex;

namespace DryadNet.Browser.Tests;

/// <summary>The sampler serves the whole process, so these tests run while no others do.</summary>
[Collection(nameof(TimeSamplerTests))]
[CollectionDefinition(nameof(TimeSamplerTests), DisableParallelization = true)]
public sealed class TimeSamplerTests
{
    [Fact]
    public void Thread_RunsOnlyForProfiledJobs_AndEndsWhenTheProcessIsIdle()
    {
        using var jobs = new LocalJobs();
        bool IsSampled(DryadOptions options)
        {
            Eventually.Holds(() => !TimeSampler.IsRunning, "the sampler has ended");
            using DryadContext context = jobs.Open(options);
            return context.Range(0, 1).Any(n => IsSamplerRunning());
        }

        Assert.True(IsSampled(new()));
        Assert.False(IsSampled(new() { ProfileOperators = false }));
        Assert.False(IsSampled(new() { RecordJobs = false }));
        Assert.True(IsSampled(new()));
    }

    private static bool IsSamplerRunning() => TimeSampler.IsRunning;
}
