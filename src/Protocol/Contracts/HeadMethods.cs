using DryadNet.Jobs;
using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>The calls that a head answers. A client needs no other daemon.</summary>
internal static class HeadMethods
{
    private const string Service = "dryadnet.Head";

    /// <summary>Opens or resumes a client's session, which this head keeps for as long as the call and its lease last.</summary>
    public static readonly Method<SessionRequest, SessionEvent> OpenSession = Rpc.Method<SessionRequest, SessionEvent>(
        MethodType.ServerStreaming,
        Service
    );

    /// <summary>Cancels the session's jobs, waits for them, and frees its datasets.</summary>
    public static readonly Method<SessionName, Empty> CloseSession = Rpc.Method<SessionName, Empty>(MethodType.Unary, Service);

    public static readonly Method<JobReceipt, Empty> Acknowledge = Rpc.Method<JobReceipt, Empty>(MethodType.Unary, Service);

    /// <summary>A heartbeat of a client or a worker. It fails as not found once the lease has ended.</summary>
    public static readonly Method<Lease, Empty> Renew = Rpc.Method<Lease, Empty>(MethodType.Unary, Service);

    /// <summary>Starts a job, unless the session has it already.</summary>
    public static readonly Method<SubmitRequest, SubmitReply> Submit = Rpc.Method<SubmitRequest, SubmitReply>(MethodType.Unary, Service);

    public static readonly Method<Chunk, BlobId> PutBlob = Rpc.Method<Chunk, BlobId>(MethodType.ClientStreaming, Service);

    public static readonly Method<BlobId, Chunk> GetBlob = Rpc.Method<BlobId, Chunk>(MethodType.ServerStreaming, Service);

    public static readonly Method<UploadFrame, Empty> Upload = Rpc.Method<UploadFrame, Empty>(MethodType.ClientStreaming, Service);

    public static readonly Method<FreeRequest, Empty> Free = Rpc.Method<FreeRequest, Empty>(MethodType.Unary, Service);

    /// <summary>One piece of a job's result, or no frame at all once the job has ended.</summary>
    public static readonly Method<ResultRequest, ChannelFrame> ReadResult = Rpc.Method<ResultRequest, ChannelFrame>(
        MethodType.ServerStreaming,
        Service
    );

    public static readonly Method<CancelRequest, Empty> Cancel = Rpc.Method<CancelRequest, Empty>(MethodType.Unary, Service);

    public static readonly Method<Empty, WorkerSummary[]> ListWorkers = Rpc.Method<Empty, WorkerSummary[]>(MethodType.Unary, Service);

    public static readonly Method<Empty, JobSummary[]> ListJobs = Rpc.Method<Empty, JobSummary[]>(MethodType.Unary, Service);

    public static readonly Method<JobName, JobSummary> GetJob = Rpc.Method<JobName, JobSummary>(MethodType.Unary, Service);

    /// <summary>The jobs that have a log, those of earlier heads with the same state included.</summary>
    public static readonly Method<Empty, JobSummary[]> ListLogs = Rpc.Method<Empty, JobSummary[]>(MethodType.Unary, Service);

    /// <summary>The event log of a job, or of the "last".</summary>
    public static readonly Method<JobName, StoredLog> GetLog = Rpc.Method<JobName, StoredLog>(MethodType.Unary, Service);

    /// <summary>What was kept of a failed job so that its vertex can be replayed.</summary>
    public static readonly Method<JobName, Chunk> GetReplay = Rpc.Method<JobName, Chunk>(MethodType.ServerStreaming, Service);

    /// <summary>
    /// A worker's membership, which this head keeps for as long as the call and its lease last. It fails as not found if the worker asks
    /// to resume a membership that the head does not expect.
    /// </summary>
    public static readonly Method<WorkerEvent, WorkerOrder> Join = Rpc.Method<WorkerEvent, WorkerOrder>(
        MethodType.DuplexStreaming,
        Service
    );
}
