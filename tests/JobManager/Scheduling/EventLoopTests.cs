using System.Collections.Concurrent;
using DryadNet.Coordination;
using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

public sealed class EventLoopTests : IDisposable
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(1);

    private readonly Surroundings _outside = new();
    private readonly EventLoop _loop;
    private readonly JobHandle _job;

    public EventLoopTests()
    {
        var plan = new PlanBuilder();
        plan.Add(StageRole.Commit);
        _loop = new EventLoop(_outside, isCluster: true, _outside);
        _loop.Post(new WorkerJoined(new WorkerInfo(new WorkerId(1), "w1", "r", 1)));
        _job = _loop.Submit(new JobSubmitted(1, "j1", plan.Build()));
    }

    public void Dispose() => _loop.Dispose();

    [Fact]
    public async Task CommitAndTheJobsEnd_WaitForTheJournal()
    {
        Assert.Contains(_outside.Entries, entry => entry is AttemptBegun);
        Assert.False(_outside.Started.Task.IsCompleted);
        _outside.EndSyncs(sync => sync.SetResult());
        AttemptSpec commit = await _outside.Started.Task.WaitAsync(Patience, TestContext.Current.CancellationToken);

        _loop.Post(new AttemptEnded(new AttemptReport(commit.Id, AttemptOutcome.Succeeded) { Result = new() { Partitions = [] } }));

        Assert.IsType<JobDecided>(_outside.Entries.Last());
        Assert.Equal((false, JobState.Running), (_job.Completion.IsCompleted, _job.Status.State));
        _outside.EndSyncs(sync => sync.SetResult());
        Assert.Equal(JobState.Succeeded, (await _job.Completion.WaitAsync(Patience, TestContext.Current.CancellationToken)).Status.State);
    }

    [Fact]
    public async Task JournalThatCannotBeSynced_StopsTheLoop_BeforeTheCommitStarts()
    {
        _outside.EndSyncs(sync => sync.SetException(new IOException("No space left on device")));

        JobEnd end = await _job.Completion.WaitAsync(Patience, TestContext.Current.CancellationToken);

        Assert.Equal("The head stopped, because it could not write its journal. No space left on device", end.Error.Message);
        Assert.False(_outside.Started.Task.IsCompleted);
    }

    private sealed class Surroundings : IWorkerPool, IJournal
    {
        private readonly ConcurrentQueue<TaskCompletionSource> _syncs = new();

        public ConcurrentQueue<JournalEntry> Entries { get; } = new();

        public TaskCompletionSource<AttemptSpec> Started { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);

        public void EndSyncs(Action<TaskCompletionSource> end)
        {
            while (_syncs.TryDequeue(out TaskCompletionSource sync))
            {
                end(sync);
            }
        }

        public Task SyncAsync()
        {
            var sync = new TaskCompletionSource();
            _syncs.Enqueue(sync);
            return sync.Task;
        }

        public void Append(int job, JournalEntry entry) => Entries.Enqueue(entry);

        public void Start(StartAttempt command) => Started.SetResult(command.Spec);

        public void Keep(StoredDataset dataset) { }

        public void Drop(DatasetId dataset) { }

        public void Cancel(CancelAttempt command) { }

        public void Free(FreeOutput command) { }

        public void Copy(CopyOutput command) { }

        public void Release(ReleaseWorker command) { }

        public void Finish(FinishJob command) { }
    }
}
