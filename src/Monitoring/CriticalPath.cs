using DryadNet.Recording;

namespace DryadNet.Monitoring;

/// <summary>The chain of attempts that decided how long a job took.</summary>
internal static class CriticalPath
{
    /// <summary>Walks back from the last attempt, each time to the one whose end let it start: by its output, or by its slot.</summary>
    public static HashSet<RecordedAttempt> Of(RecordedJob job)
    {
        RecordedAttempt[] byEnd = [.. job.Attempts.OrderBy(attempt => attempt.Until)];
        HashSet<RecordedAttempt> path = [];
        int place = byEnd.Length;
        RecordedAttempt? current = byEnd.LastOrDefault(attempt => attempt.Fate is not (AttemptFate.Overtaken or AttemptFate.Canceled));
        while (current is not null && path.Add(current))
        {
            current = current.Start.IsCopy ? OriginalOf(current) : Enabler(current, byEnd, ref place);
        }

        return path;
    }

    /// <summary>A copy starts because its original is late.</summary>
    private static RecordedAttempt? OriginalOf(RecordedAttempt copy) =>
        copy.Stage.Attempts.FindLast(other => other.Start.Vertex == copy.Start.Vertex && other.Start.Attempt < copy.Start.Attempt);

    private static RecordedAttempt? Enabler(RecordedAttempt attempt, RecordedAttempt[] byEnd, ref int place)
    {
        while (--place >= 0)
        {
            RecordedAttempt other = byEnd[place];
            if (
                other.Until <= attempt.Start.At
                && other.Start.Attempt < attempt.Start.Attempt
                && (
                    other.Until == attempt.Start.At
                    || other.Start.Worker == attempt.Start.Worker
                    || other.Start.Vertex == attempt.Start.Vertex
                    || (other.Fate == AttemptFate.Succeeded && attempt.Stage.Producers.Contains(other.Stage))
                )
            )
            {
                return other;
            }
        }

        return null;
    }
}
