namespace DryadNet.Cluster.Tests;

/// <summary>Lets a test see where vertices run and hold them there. It is a folder, since the vertices are in other processes.</summary>
internal sealed record Gate(string Folder)
{
    public const string Held = "held";

    public static string Worker => Environment.GetEnvironmentVariable("DRYADNET_WORKER") ?? "client";

    public static IEnumerable<long> Numbers(int count) => Enumerable.Range(0, count).Select(number => (long)number);

    /// <summary>Notes that this happened on this worker, and passes the value on.</summary>
    public T Mark<T>(string what, T value)
    {
        File.WriteAllText(Path.Combine(Folder, $"{what}@{Worker}@{Guid.NewGuid():N}"), "");
        return value;
    }

    /// <summary>The worker of each time that this happened.</summary>
    public string[] Marks(string what) => [.. Directory.GetFiles(Folder, $"{what}@*").Select(file => Path.GetFileName(file).Split('@')[1])];

    /// <summary>Waits, deaf to cancellation, until the gate is opened.</summary>
    public T Hold<T>(T value, bool when = true)
    {
        if (when && !File.Exists(Path.Combine(Folder, "open")))
        {
            Mark(Held, value);
            while (Directory.Exists(Folder) && !File.Exists(Path.Combine(Folder, "open")))
            {
                Thread.Sleep(10);
            }
        }

        return value;
    }

    public void Open() => File.WriteAllText(Path.Combine(Folder, "open"), "");
}
