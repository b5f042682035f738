namespace DryadNet.Tests.RandomQueries;

internal static class Seeds
{
    /// <summary>DRYADNET_RANDOM_QUERIES seeds, from DRYADNET_RANDOM_SEED on.</summary>
    public static IEnumerable<int> Chosen(int otherwise) =>
        Enumerable.Range(Setting("DRYADNET_RANDOM_SEED", 1), Setting("DRYADNET_RANDOM_QUERIES", otherwise));

    private static int Setting(string name, int otherwise) =>
        Environment.GetEnvironmentVariable(name) is { } text ? int.Parse(text) : otherwise;
}
