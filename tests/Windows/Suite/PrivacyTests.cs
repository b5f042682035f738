using System.Security.AccessControl;
using System.Security.Principal;
using DryadNet.Planner.Compilation;
using DryadNet.Protocol;

namespace DryadNet.Windows.Suite;

public sealed class PrivacyTests : IDisposable
{
    private static readonly SecurityIdentifier Everyone = new(WellKnownSidType.WorldSid, null);

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void CodeCache_IsUsedOnlyWhileNobodyElseCanWriteToIt()
    {
        var cache = new DiskCodeCache(_folder.Path);
        cache.Write(1, [1, 2, 3]);
        Assert.Equal([1, 2, 3], cache.Read(1));

        DirectoryInfo folder = Assert.Single(new DirectoryInfo(_folder.Path).GetDirectories());
        DirectorySecurity security = folder.GetAccessControl();
        security.AddAccessRule(new FileSystemAccessRule(Everyone, FileSystemRights.Modify, AccessControlType.Allow));
        folder.SetAccessControl(security);

        Assert.Null(cache.Read(1));
        cache.Write(2, [4]);
        Assert.Single(folder.GetFiles());
    }

    [Fact]
    public void TokenFile_IsRefusedOnceEveryoneCanReadIt()
    {
        var file = new FileInfo(_folder["token"]);
        var token = ClusterToken.Generate();
        Cluster.PrivateFiles.Write(file.FullName, token.Secret);
        Assert.Equal(token.Secret, ClusterToken.Read(file.FullName).Secret);

        FileSecurity security = file.GetAccessControl();
        security.AddAccessRule(new FileSystemAccessRule(Everyone, FileSystemRights.Read, AccessControlType.Allow));
        file.SetAccessControl(security);

        Assert.Contains("icacls", Assert.Throws<DryadException>(() => ClusterToken.Read(file.FullName)).Message);
    }

    [Fact]
    public void SelfContainedProgram_ShipsNoneOfItsRuntime()
    {
        string[] names = [.. new Remote.ProgramFiles([]).Covering([], [Platforms.Current]).Select(file => file.Shipped.Name)];

        Assert.Contains("DryadNet.VertexHost.dll", names);
        Assert.Empty(names.Intersect(["System.Private.CoreLib.dll", "System.Linq.dll", "coreclr.dll"]));
    }
}
