using DryadNet.Packaging.Tests;

namespace DryadNet.StoredFormats.Tests;

public sealed class ReplayKitTests
{
    // The tool hands a kit to the copy of DryadNet in it. The fixture's is a stand-in, which prints an entry of the kit and a shipped
    // file. Its source is in the kit too.
    [Fact]
    public void KitOfACluster_IsUnpacked_AndHandedToItsOwnEngine()
    {
        using var shell = new Shell();
        shell.Variables["DRYADNET_JOBS"] = shell.Folder["jobs"];
        Directory.CreateDirectory(shell.Folder["jobs/0123456789ab"]);

        // Written and not copied, since a kit is kept only for a day.
        File.WriteAllBytes(shell.Folder["jobs/0123456789ab/replay.zip"], File.ReadAllBytes(Fixture.PathOf("replay-v1.zip")));

        Assert.Equal("the inputs, a shipped file", shell.Dotnet(Fixture.Tool, "replay", "0123456789ab", "s1.v7"));
    }
}
