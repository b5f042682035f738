namespace DryadNet.Scheduling.Model;

/// <summary>
/// Lets a local job that has less than its share of the slots start attempts beyond them, instead of waiting for another job's vertex to
/// end. The worker has the attempts take turns.
/// </summary>
internal static class SpareSlots
{
    /// <summary>Bounds the threads and the memory. Each such attempt takes an eighth of a slot's.</summary>
    private const int SparesPerSlot = 4;
    private const int LeastSpares = 8;

    /// <summary>Starts one attempt of the job that has the fewest, if any may.</summary>
    public static bool TryStart(ClusterState cluster, Dictionary<int, JobManager>.ValueCollection jobs)
    {
        int slots = cluster.Workers.Slots;
        if (jobs.Count < 2 || cluster.Workers.RunningAttempts >= slots + Math.Max(slots * SparesPerSlot, LeastSpares))
        {
            return false;
        }

        List<JobManager> active = [.. jobs.Where(job => job.Attempts.Working > 0 || job.Slots.WaitsForOneOn(cluster.Workers.Usable[0]))];
        int share = Math.Max(slots / Math.Max(active.Count, 1), 1);
        active.Sort((a, b) => a.Attempts.Count != b.Attempts.Count ? a.Attempts.Count - b.Attempts.Count : a.Number - b.Number);
        return active.Exists(job => job.Attempts.Working < share && job.Slots.TryStartSpareAttempt());
    }
}
