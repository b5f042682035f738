namespace DryadNet.Jobs;

/// <summary>Where a failure would happen again.</summary>
internal enum Recurrence
{
    /// <summary>It may pass, as an I/O error or an exception of the user's own may.</summary>
    Unknown,

    /// <summary>A file is missing or forbidden. Another worker may see it.</summary>
    OnThisWorker,

    /// <summary>The data, the schema or the request is at fault.</summary>
    Everywhere,

    /// <summary>The worker can run none of the job's code, as when it lacks the program's version of .NET.</summary>
    WorkerIsUnfit,
}
