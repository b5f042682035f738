using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Vertex;

namespace DryadNet.Replaying;

/// <summary>The vertex that a local job failed of, while its inputs are still in this process.</summary>
/// <param name="Attempt">Its last attempt.</param>
/// <param name="Environment">What that ran in.</param>
/// <param name="Outputs">Gives each output that it read.</param>
/// <param name="Jobs">Where its job's log is.</param>
internal sealed record FailedVertex(AttemptSpec Attempt, JobEnvironment Environment, Func<OutputId, VertexOutput> Outputs, LogFolder Jobs);
