namespace DryadNet.Cluster.Tests;

public sealed class WideRowTests
{
    [Fact]
    public void ParquetOf500Columns_IsWrittenAndReadInUnder400Megabytes()
    {
        using var folder = new TempFolder();
        foreach (string verb in (string[])["write", "read"])
        {
            string[] printed = ChildProcess.Succeed(ChildProcess.Client("wide", verb, folder["wide/"])).Split();
            Assert.Equal("160000", printed[0]);
            Assert.InRange(int.Parse(printed[1]), 1, 400);
        }
    }
}
