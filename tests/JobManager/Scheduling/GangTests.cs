using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;

namespace DryadNet.Scheduling.Tests;

public sealed class GangTests
{
    [Fact]
    public void Consumer_StartsOnlyOnceEveryProducerHasASlot_AndOneIsLeft()
    {
        var test = new TestScheduler(workers: 3);
        Submit(test, producers: 4);
        test.Succeed(test.Running[0]);
        Assert.Null(Consumer(test));

        test.Succeed(test.Running[0]);

        InputSpec input = Consumer(test).Spec.Inputs[0];
        Assert.Equal(4, input.Outputs.Length);
        Assert.Equal(
            Producers(test).Select(producer => new OutputLocation(producer.Spec.Id.Output, producer.Worker)),
            input.Pipes.Select(index => input.Outputs[index])
        );
    }

    [Fact]
    public void FreeSlot_GoesToAnotherJobsVertex_BeforeAGang()
    {
        var test = new TestScheduler(workers: 2);
        Submit(test, producers: 2);
        var other = new PlanBuilder();
        other.Map(test.Upload(TestScheduler.Sizes(1)));
        test.Submit(other);

        test.Succeed(test.Running[0]);

        Assert.Equal([1, 2], test.Running.Select(attempt => attempt.Spec.Id.Job));
    }

    [Theory]
    [InlineData(false, true)]
    [InlineData(true, false)]
    public void NoGangForms_IfPipesAreOff_OrTheProducerWritesOnlyAtItsEnd(bool pipes, bool streams)
    {
        var test = new TestScheduler(workers: 3);
        Submit(test, producers: 1, pipes, streams);

        Assert.False(Assert.Single(test.Running).Spec.WritesPipe);
    }

    [Fact]
    public void ConsumersSuccess_CountsOnlyOnceItsProducersHaveWon()
    {
        var test = new TestScheduler(workers: 3);
        Submit(test, producers: 2);
        test.Succeed(Consumer(test));
        test.Succeed(test.Running[0]);
        Assert.Null(test.End);

        test.Succeed(test.Running[0]);

        Assert.Equal(JobState.Succeeded, test.End.Status.State);
        Assert.Equal(3, test.Started.Count());
        Assert.Empty(test.Stored);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void ProducerFails_ConsumersEndIsThrownAway_AndItRunsAgainFromFinishedOutputs(bool succeeds)
    {
        var test = new TestScheduler(workers: 3);
        Submit(test, producers: 1);
        _ = succeeds ? test.Succeed(Consumer(test)) : test.Fail(Consumer(test));

        test.Fail(test.Running[0]);
        Assert.Null(Consumer(test));
        StartAttempt retry = Assert.Single(test.Running);
        test.Succeed(retry);

        Assert.Empty(Consumer(test).Spec.Inputs[0].Pipes);
        Assert.Equal(retry.Spec.Id.Output, Assert.Single(Consumer(test).Spec.Inputs[0].Outputs).Output);
        test.Finish();
        Assert.Equal((JobState.Succeeded, 1), (test.End.Status.State, test.End.Status.FailedAttempts));
        Assert.Empty(test.Stored);
    }

    [Fact]
    public void BrokenPipe_RunsTheConsumerAgain_AndKeepsTheProducersOutput()
    {
        var test = new TestScheduler(workers: 3);
        Submit(test, producers: 1);
        StartAttempt consumer = Consumer(test);
        OutputLocation pipe = consumer.Spec.Inputs[0].Outputs[0];

        test.Report(consumer, AttemptOutcome.LostInput, report => report with { Lost = pipe });
        test.Succeed(test.Running[0]);

        Assert.Empty(Producers(test));
        Assert.Equal(pipe, Assert.Single(Consumer(test).Spec.Inputs[0].Outputs));
        test.Finish();
        Assert.Equal((JobState.Succeeded, 0), (test.End.Status.State, test.End.Status.FailedAttempts));
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void WaitingConsumer_GivesItsSlotToAnotherJob(bool hasEnded)
    {
        var test = new TestScheduler(workers: 2);
        Submit(test, producers: 1);
        StartAttempt consumer = Consumer(test);
        var other = new PlanBuilder();
        other.Map(test.Upload(TestScheduler.Sizes(1)));
        if (hasEnded)
        {
            test.Succeed(consumer);
        }

        test.Submit(other);
        if (!hasEnded)
        {
            Assert.Contains(new CancelAttempt(consumer.Worker, consumer.Spec.Id), test.Commands);
            test.Report(consumer, AttemptOutcome.Canceled);
        }

        Assert.Equal([1, 2], test.Running.Select(attempt => attempt.Spec.Id.Job));
        test.Finish();
        Assert.Equal([JobState.Succeeded, JobState.Succeeded], test.Commands.OfType<FinishJob>().Select(job => job.End.Status.State));
        Assert.Empty(test.Stored);
    }

    [Fact]
    public void WaitingConsumer_LeavesADrainingWorker()
    {
        var test = new TestScheduler(workers: 2);
        Submit(test, producers: 1);
        StartAttempt consumer = Consumer(test);

        Assert.Contains(new CancelAttempt(consumer.Worker, consumer.Spec.Id), test.Post(new WorkerDraining(consumer.Worker)));
        test.Report(consumer, AttemptOutcome.Canceled);

        Assert.Contains(new ReleaseWorker(consumer.Worker), test.Wait(0.1));
        test.Finish();
        Assert.Equal((JobState.Succeeded, 0), (test.End.Status.State, test.End.Status.FailedAttempts));
    }

    [Fact]
    public void HungProducer_GetsTheSlotOfItsConsumer_ForACopy()
    {
        var test = new TestScheduler(workers: 2);
        Submit(test, producers: 1);
        StartAttempt consumer = Consumer(test);

        Assert.Contains(new CancelAttempt(consumer.Worker, consumer.Spec.Id), test.Wait(11));
        test.Report(consumer, AttemptOutcome.Canceled);
        test.Wait(0.1);

        Assert.Equal(2, Producers(test).Length);
    }

    [Fact]
    public void TimeSpentWaitingForProducers_IsNoStall_AndProgressFollowsTheRealRows()
    {
        var test = new TestScheduler(workers: 3);
        Submit(test, producers: 1);
        for (int second = 1; second <= 30; second++)
        {
            test.Post(new AttemptProgressed(test.Running[0].Spec.Id, second / 30.0));
            test.Wait(1);
        }

        test.Succeed(test.Running[0]);
        test.Wait(0.1);
        test.Post(new AttemptProgressed(Consumer(test).Spec.Id, 5.0 / InputSpec.RowsOfPipes));

        Assert.Equal(2, test.Started.Count());
        Assert.Equal(0.5, test.Scheduler.StatusOf(1, test.Now).Stages[1].Progress, 6);
    }

    private static void Submit(TestScheduler test, int producers, bool pipes = true, bool streams = true)
    {
        var plan = new PlanBuilder
        {
            Settings = new JobSettings
            {
                PartitionBytes = 1,
                Choices = new() { Pipes = pipes },
            },
        };
        plan.Map(Whole(plan.Add(stage => stage with { Streams = streams }, test.Upload(TestScheduler.Sizes(producers)))));
        test.Submit(plan);
    }

    private static StartAttempt[] Producers(TestScheduler test) => [.. test.Running.Where(attempt => attempt.Spec.Stage.Value == 0)];

    private static StartAttempt Consumer(TestScheduler test) => test.Running.Find(attempt => attempt.Spec.Stage.Value == 1);
}
