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
            int finished = stage.Vertices.Length - stage.OpenVertices;
            double average = (finished + attempts.Where(a => a.Vertex.Attempt == a).Sum(a => a.Vertex.Progress)) / stage.Vertices.Length;
            stragglers.AddRange(
                attempts
                    .Where(attempt => attempt.Progress < average - Gap && Now - attempt.Started >= (Options.MinRuntime ?? OneMinute))
                    .OrderBy(attempt => attempt.Vertex.Index)
            );
        }

        return stragglers;
    }

    protected override Attempt? Choose(Worker idle, IEnumerable<Attempt> candidates) =>
        candidates.MaxBy(attempt => attempt.Vertex.Home?.Output?.Holders.Contains(idle) == true);
}
