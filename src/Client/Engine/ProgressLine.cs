using System.Globalization;

namespace DryadNet.Engine;

/// <summary>Draws a job's progress as one line, which it erases before the program goes on, and passes each status to the user's listener.</summary>
/// <param name="terminal">Where to draw.</param>
/// <param name="delay">How long a job runs before it is drawn.</param>
/// <param name="next">The user's listener.</param>
internal sealed class ProgressLine(TextWriter terminal, TimeSpan delay, IProgress<JobStatus>? next) : IProgress<JobStatus>
{
    private const int Width = 79;

    private readonly Lock _gate = new();
    private bool _isDrawn;
    private bool _isErased;

    public static IProgress<JobStatus>? For(DryadOptions options) =>
        options.ShowProgress ?? !Console.IsErrorRedirected
            ? new ProgressLine(Console.Error, options.ShowProgress is null ? TimeSpan.FromSeconds(1) : TimeSpan.Zero, options.Progress)
            : options.Progress;

    public void Report(JobStatus value)
    {
        lock (_gate)
        {
            if (value.State is not (JobState.Queued or JobState.Running))
            {
                Erase();
            }
            else if (!_isErased && value.Elapsed >= delay)
            {
                terminal.Write($"\r{Describe(value).PadRight(Width)[..Width]}\r");
                _isDrawn = true;
            }
        }

        next?.Report(value);
    }

    /// <summary>Ends the drawing, because the job has ended or the program is about to get its first element.</summary>
    public void Erase()
    {
        lock (_gate)
        {
            if (_isDrawn && !_isErased)
            {
                terminal.Write($"\r{new string(' ', Width)}\r");
            }

            _isErased = true;
        }
    }

    private static string Describe(JobStatus status) =>
        string.Create(
            CultureInfo.InvariantCulture,
            $"{status.Progress * 100,3:F0}%  {status.Elapsed.TotalSeconds:F0} s  {status.Stages.Count(stage => stage.Progress >= 1)}/{status.Stages.Count} stages  {status.BytesRead >> 20:N0} MB read  {status.Stages.FirstOrDefault(stage => stage.Progress < 1)?.Name}"
        );
}
