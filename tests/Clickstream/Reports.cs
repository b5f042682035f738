using DryadNet;

namespace Clickstream;

internal sealed record Click(string User, long Second);

internal sealed record Visitor(string User, int Visits);

internal static class Reports
{
    private static string Worker => Environment.GetEnvironmentVariable("DRYADNET_WORKER");

    public static List<Visitor> TopVisitors(DryadContext context, string folder) =>
        context
            .ReadCsv<Click>(Path.Combine(folder, "clicks/"))
            .Where(c => !IsBot(c.Second))
            .GroupBy(c => c.User)
            .Select(user => new Visitor(user.Key, Visits(user)))
            .OrderByDescending(user => user.Visits)
            .Take(100)
            .Named("Top visitors")
            .ToList();

    private static bool IsBot(long second)
    {
        if (second % 1000 == 0)
        {
            Thread.Sleep(Worker == "worker-3" ? 700 : 30);
        }

        return Worker == "worker-2" && second % 20_000 == 15_000 && IsFirstFailure()
            ? throw new TimeoutException("The list of bots did not answer.")
            : second % 50 == 49;
    }

    private static bool IsFirstFailure()
    {
        bool isFirst = Environment.GetEnvironmentVariable("HAS_FAILED") is null;
        Environment.SetEnvironmentVariable("HAS_FAILED", "1");
        return isFirst;
    }

    private static int Visits(IEnumerable<Click> clicks)
    {
        int count = clicks.Count();
        if (count > 1000)
        {
            Thread.Sleep(count / 50);
        }

        return count;
    }
}
