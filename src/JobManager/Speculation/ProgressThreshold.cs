namespace DryadNet.Scheduling.Model;

/// <summary>
/// Hadoop's rule (section 2.1 of the LATE paper): an attempt that has run a minute and is 0.2 behind its stage's average is a straggler.
/// All stragglers count as equally slow, any worker may copy one, and there is no cap.
/// </summary>
internal sealed class ProgressThreshold(JobManager job) : Speculator(job)
{
    private const double Gap = 0.2;

    protected override int Cap() => int.MaxValue;

    protected override List<Attempt> Rank(ILookup<Stage, Attempt> running)
    {
        var stragglers = new List<Attempt>();
        foreach (IGrouping<Stage, Attempt> attempts in running)
        {
            Stage stage = attempts.Key;
            double sum = stage.Vertices.Length - stage.OpenVertices + attempts.Where(a => a.Vertex.Attempt == a).Sum(a => a.Vertex.Progress);
            double threshold = (sum / stage.Vertices.Length) - Gap;
            stragglers.AddRange(attempts.Where(a => a.Progress < threshold && Now - a.Started >= (Options.MinRuntime ?? OneMinute)).OrderBy(a => a.Vertex.Index));
        }

        return stragglers;
    }

    protected override Attempt? Choose(Worker idle, IEnumerable<Attempt> candidates) =>
        candidates.MaxBy(attempt => attempt.Vertex.Home?.Output?.Holders.Contains(idle) == true);
}
