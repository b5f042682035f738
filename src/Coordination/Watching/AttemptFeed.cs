using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Watching;

/// <summary>Joins the records of a job's log into a summary of each attempt. It is called on the event loop, and so is its listener.</summary>
internal sealed class AttemptFeed(Action<AttemptSummary> listener)
{
    private readonly Dictionary<string, string> _operators = [];
    private readonly Dictionary<int, StartRecord> _running = [];

    public void Add(LogRecord record)
    {
        switch (record)
        {
            case StageRecord stage:
                _operators[stage.Stage] = stage.Name;
                break;
            case StartRecord start:
                _running[start.Attempt] = start;
                break;
            case EndRecord end when _running.Remove(end.Attempt, out StartRecord? start):
                listener(Summarize(start, end));
                break;
        }
    }

    private AttemptSummary Summarize(StartRecord start, EndRecord end)
    {
        string stage = start.StageLabel();
        return new AttemptSummary
        {
            Name = start.AttemptName(),
            Stage = stage,
            Operators = _operators.GetValueOrDefault(stage, stage),
            Worker = start.Worker,
            Outcome = end.Fate switch
            {
                AttemptFate.LostInput => "lost_input",
                AttemptFate.LostWorker => "lost_worker",
                _ => end.Fate.ToString().ToLowerInvariant(),
            },
            Started = start.At,
            Ended = end.At,
            IsCopy = start.IsCopy,
            BytesRead = end.BytesRead,
            RowsWritten = end.RowsWritten,
            BytesSpilled = end.BytesSpilled,
            Failure = end.Failure,
        };
    }
}
