namespace DryadNet;

public sealed partial class DryadContext
{
    private const int MostCounterNameChars = 200;

    private readonly Dictionary<string, DryadCounter> _counters = [];

    /// <summary>The counter of this name, which <see cref="JobStatus.Counters"/>, <c>dryad job</c> and the job browser show.</summary>
    /// <param name="name">Up to 200 characters. The same name gives the same counter.</param>
    public DryadCounter Counter(string name)
    {
        ArgumentException.ThrowIfNullOrWhiteSpace(name);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(name.Length, MostCounterNameChars, nameof(name));
        lock (_counters)
        {
            return _counters.GetValueOrDefault(name) ?? (_counters[name] = new DryadCounter(name));
        }
    }
}
