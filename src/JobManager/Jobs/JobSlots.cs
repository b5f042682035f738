namespace DryadNet.Scheduling.Model;

/// <summary>Whether a job may take a slot for one more attempt.</summary>
/// <param name="job">The job.</param>
/// <param name="isNested">Whether an attempt of another job waits for it.</param>
internal sealed class JobSlots(JobManager job, bool isNested)
{
    private bool _takesSpareSlot;

    /// <summary>Whether it may start an attempt although every slot is taken: the attempt that waits for it holds one and is idle.</summary>
    public bool MayBorrow => _takesSpareSlot || (isNested && (job.Attempts.Count == 0 || IsStalled));

    public bool HasOne => (job.Cluster.Workers.Free.Count > 0 && HasRoom) || MayBorrow;

    // All its attempts wait for the client, and the client waits for a vertex that does not run.
    private bool IsStalled => job.Attempts.Working == 0 && job.Cursor!.AwaitsStart;

    // The slots that its attempts leave while they wait for the client are for other jobs.
    private bool HasRoom => job.Attempts.Working == job.Attempts.Count || job.Attempts.Count < job.Cluster.Workers.Slots;

    /// <summary>Whether it would use a slot on this worker. A nested job has one to borrow, and may be run by the attempt there.</summary>
    public bool WaitsForOneOn(Worker worker) => !isNested && HasRoom && job.HasQueuedVertices && job.Placer.Wants(worker);

    public bool TryStartSpareAttempt()
    {
        _takesSpareSlot = !isNested && HasRoom;
        bool hasStarted = _takesSpareSlot && job.TryStartAttempt();
        _takesSpareSlot = false;
        return hasStarted;
    }
}
