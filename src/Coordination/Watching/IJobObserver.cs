using DryadNet.Jobs;

namespace DryadNet.Watching;

/// <summary>Follows a job from its client. Only <see cref="Add"/> must be quick; no method throws.</summary>
internal interface IJobObserver
{
    /// <summary>Called on the event loop or the session's reader.</summary>
    void Add(AttemptSummary attempt);

    /// <summary>Called now and then on the job's reporting thread.</summary>
    void CatchUp();

    /// <summary>Called last, on that thread, before the job's caller goes on.</summary>
    void End(JobEnd end);
}
