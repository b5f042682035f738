namespace DryadNet.Scheduling.Model;

/// <summary>When an attempt reached each twelfth of its progress, in seconds from its start.</summary>
internal sealed class ProgressTrace(double firstProgress, double firstSeconds)
{
    public const int Steps = 12;

    private readonly float[] _reached = new float[Steps + 1];

    public double FirstProgress => firstProgress;

    public double FirstSeconds => firstSeconds;

    public double Progress { get; private set; }

    /// <summary>When <see cref="Progress"/> last grew.</summary>
    public double Seconds { get; private set; }

    public double SecondsAt(int step) => _reached[step];

    public void Extend(double progress, double seconds)
    {
        for (int step = (int)(Progress * Steps) + 1; step <= (int)(progress * Steps); step++)
        {
            _reached[step] = (float)double.Lerp(Seconds, seconds, (((double)step / Steps) - Progress) / (progress - Progress));
        }

        (Progress, Seconds) = (progress, seconds);
    }
}
