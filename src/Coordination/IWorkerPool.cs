using DryadNet.Scheduling;

namespace DryadNet.Coordination;

/// <summary>
/// Carries out the scheduler's commands: threads of this process, or the workers of a cluster. The event loop calls it one command
/// at a time, so no method may wait or throw, and commands to one worker must reach it in order. Answers are posted to the loop as
/// events, from any thread.
/// </summary>
internal interface IWorkerPool
{
    void Start(StartAttempt command);

    void Cancel(CancelAttempt command);

    void Free(FreeOutput command);

    void Copy(CopyOutput command);

    void Release(ReleaseWorker command);

    /// <summary>Lets go of what was kept for the job's attempts. It is called before the job's completion is signalled.</summary>
    void Finish(FinishJob command);
}
