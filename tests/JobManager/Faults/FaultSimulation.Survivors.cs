using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

// Checks that a restart runs no vertex again whose output a worker has brought back.
internal sealed partial class FaultSimulation
{
    private readonly Dictionary<OutputId, (AttemptSpec Spec, FaultyWorker Worker, long Writes)> _started = [];
    private readonly Dictionary<(int Job, string Vertex), List<ulong>> _fingerprints = [];
    private readonly Dictionary<(int Job, string Vertex), (FaultyWorker Holder, OutputId Output)> _survivors = [];

    // The outputs that some head had reason to give up: damaged, cut off, or on a worker that was lost or came too late.
    private readonly HashSet<OutputId> _unreadable = [];

    /// <summary>How many outputs came back after a restart, and were guarded against being computed again.</summary>
    public int Survivors { get; private set; }

    private void NoteSuccess(AttemptSpec spec, ulong fingerprint)
    {
        (int, string) vertex = (spec.Id.Job, spec.Vertex);
        List<ulong> earlier = _fingerprints.GetValueOrDefault(vertex) ?? (_fingerprints[vertex] = []);
        _clients[spec.Id.Job].HasChangedRows |= earlier.Exists(other => other != fingerprint);
        earlier.Add(fingerprint);
    }

    private void GiveUpOutputsOf(IReadOnlyCollection<FaultyWorker> lost)
    {
        _unreadable.UnionWith(_started.Where(attempt => lost.Contains(attempt.Value.Worker)).Select(attempt => attempt.Key));
        _unreadable.UnionWith(lost.SelectMany(worker => worker.Outputs.Keys));
    }

    private void NoteSurvivors(FaultyWorker worker)
    {
        foreach (OutputId output in worker.Outputs.Keys.Where(output => !worker.IsLate && output.Job != 0))
        {
            // The output of an attempt whose start was lost cannot be trusted, and that of a second winner is deleted anyway.
            (AttemptSpec spec, _, long writes) = _started[output];
            if (
                !_journal.HasForgotten(output.Job, writes)
                && !PipesOf(spec).Any()
                && RoleOf(spec) != StageRole.Cleanup
                && _fingerprints[(output.Job, spec.Vertex)].Count == 1
            )
            {
                _survivors[(output.Job, spec.Vertex)] = (worker, output);
                Survivors++;
            }
        }
    }

    private void CheckIsNeeded(AttemptSpec spec, FaultyWorker worker)
    {
        _started[spec.Id.Output] = (spec, worker, _journal.Writes);
        if (_survivors.TryGetValue((spec.Id.Job, spec.Vertex), out (FaultyWorker Holder, OutputId Output) survivor))
        {
            Assert.True(
                !survivor.Holder.IsUsable
                    || _unreadable.Contains(survivor.Output)
                    || _clients[spec.Id.Job].HasChangedRows
                    || _fingerprints[(spec.Id.Job, spec.Vertex)].Count > 1,
                $"{spec.Vertex} of job {spec.Id.Job} runs again, although its output {survivor.Output} survived."
            );
        }
    }
}
