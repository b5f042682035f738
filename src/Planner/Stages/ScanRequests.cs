using DryadNet.Storage;

namespace DryadNet.Planner;

internal static class ScanRequests
{
    public static ScanRequest For(ScanNode scan, Demand demand) =>
        new([.. Enumerable.Range(0, scan.Fields.Count).Where(i => demand.Needs(scan, scan.Fields[i]))], [.. scan.Conditions])
        {
            WholeFiles = scan.WholeFiles,
        };
}
