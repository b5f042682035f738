using DryadNet.Jobs;
using DryadNet.Monitoring;
using DryadNet.Recording;

namespace DryadNet.Browser.Tests;

public sealed class PlanViewTests
{
    [Fact]
    public void JoinThatBecameABroadcast_SaysSo_AndNoStagesOverlap()
    {
        using var jobs = new LocalJobs();
        using DryadContext context = jobs.Open(new() { Parallelism = 2 });

        // The planner cannot tell the size of a lazy sequence, so it leaves the kind of join to the job manager.
        IQueryable<long> Lazy(int count) => context.From(Gate.Numbers(40_000).Where(n => n < count));
        _ = Lazy(40_000).Join(Lazy(100), n => n % 200, m => m, (n, m) => n + m).OrderBy(sum => sum).ToArray();

        RecordedJob job = jobs.Last;
        Assert.Contains("Became a broadcast join", new PlanView(job, []).Render().ToString());
        List<PlanBox> boxes = new PlanLayout(job.Stages, _ => (100, 50)).Boxes;
        Assert.Equal(job.Stages.Count, boxes.Count(box => box.Stage is not null));
        Assert.All(boxes, box => Assert.All(box.Before, before => Assert.True(before.X + before.Width < box.X)));
        Assert.All(
            boxes,
            box =>
                Assert.DoesNotContain(
                    boxes,
                    other => other != box && other.X == box.X && Math.Abs(other.Middle - box.Middle) <= box.Height / 2
                )
        );
    }

    [Fact]
    public void LevelsOfAnAggregationTree_GoBetweenTheirStageAndItsConsumer()
    {
        PlannedStage Planned(params int[] producers) => new("", StageRole.Intermediate, "", producers, false, []);
        var json = new JsonLines();
        LogFormat.Write(json, new JobRecord(LogFormat.Version, "000000000001", "", default));
        LogFormat.Write(json, new PlanRecord([Planned(), Planned(0)], "", []));
        LogFormat.Write(json, new StageRecord(default, "s0w", "", 4, 8, ["Added."]));
        LogFormat.Write(json, new StageRecord(default, "s0r", "", 2, 8, ["Added."]));

        var job = RecordedJob.Read(new StoredLog(json.ToUtf8(), IsBeingWritten: true));

        Assert.Equal(
            ["s0", "s0w s0", "s0r s0w", "s1 s0r"],
            job.Stages.Select(stage => $"{stage.Label} {stage.Producers.SingleOrDefault()?.Label}".Trim())
        );
        Assert.Equal(2, new PlanView(job, []).Render().ToString().Split("Added.").Length - 1);
    }
}
