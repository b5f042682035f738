using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>The head's calls for programs that <c>dryad submit</c> runs on the cluster. Each is safe to repeat.</summary>
internal static class ProgramMethods
{
    private const string Service = "dryadnet.Programs";

    /// <summary>The runtime identifiers of the head and its workers, for choosing the native libraries to ship.</summary>
    public static readonly Method<Empty, string[]> ListPlatforms = Rpc.Method<Empty, string[]>(MethodType.Unary, Service);

    public static readonly Method<ProgramSpec, SubmitReply> SubmitProgram = Rpc.Method<ProgramSpec, SubmitReply>(MethodType.Unary, Service);

    public static readonly Method<Empty, ProgramSummary[]> ListPrograms = Rpc.Method<Empty, ProgramSummary[]>(MethodType.Unary, Service);

    public static readonly Method<ProgramQuery, ProgramView> GetProgram = Rpc.Method<ProgramQuery, ProgramView>(MethodType.Unary, Service);

    /// <summary>Returns the program as it was before the call.</summary>
    public static readonly Method<JobName, ProgramSummary> CancelProgram = Rpc.Method<JobName, ProgramSummary>(MethodType.Unary, Service);

    /// <summary>A worker's long poll: it reports all its programs, and the head answers when it has an order, or after a while.</summary>
    public static readonly Method<RunnerReport, RunnerOrders> Poll = Rpc.Method<RunnerReport, RunnerOrders>(MethodType.Unary, Service);
}
