namespace DryadNet.Scheduling.Model;

/// <summary>
/// The pairs of workers between which a job could not fetch an output. One such pair does not tell which end is at fault, but a worker
/// that is part of two is cut off from its peers, or has a bad disk, although it reaches the head.
/// </summary>
internal sealed class BrokenLinks
{
    private readonly Dictionary<Worker, Dictionary<Worker, TimeSpan>> _until = [];

    public void Add(Worker reader, Worker holder, TimeSpan until)
    {
        PeersOf(reader)[holder] = until;
        PeersOf(holder)[reader] = until;
    }

    /// <summary>A peer that has since been lost explains the failure by itself.</summary>
    public bool IsCutOff(Worker worker, TimeSpan now) =>
        _until.TryGetValue(worker, out Dictionary<Worker, TimeSpan>? peers)
        && peers.Count(peer => !peer.Key.IsGone) > 1
        && peers.Values.Max() > now;

    private Dictionary<Worker, TimeSpan> PeersOf(Worker worker) => _until.GetValueOrDefault(worker) ?? (_until[worker] = []);
}
