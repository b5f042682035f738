using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using System.Security.AccessControl;

namespace DryadNet.Storage;

/// <summary>Gives a new file the access rights of the one that it replaces.</summary>
internal static partial class FilePermissions
{
    private const int CurrentFolder = -100;
    private const uint OwnerAndGroup = 0x18;
    private const uint Unchanged = uint.MaxValue;
    private const int LargestAclBytes = 64 << 10;
    private const string PosixAcl = "system.posix_acl_access";
    private const string Nfs4Acl = "system.nfs4_acl";
    private const UnixFileMode Group = UnixFileMode.GroupRead | UnixFileMode.GroupWrite | UnixFileMode.GroupExecute;

    /// <summary>Reads a file's rights, and returns what gives them to another; null if there is no such file.</summary>
    public static Action<string>? Of(string path)
    {
        try
        {
            return OperatingSystem.IsWindows() ? OnWindows(path) : OnUnix(path);
        }
        catch (IOException e) when (e is FileNotFoundException or DirectoryNotFoundException)
        {
            return null;
        }
    }

    [SupportedOSPlatform("windows")]
    private static Action<string> OnWindows(string path)
    {
        byte[] rules = new FileInfo(path).GetAccessControl(AccessControlSections.Access).GetSecurityDescriptorBinaryForm();
        return target =>
        {
            var security = new FileSecurity();
            security.SetSecurityDescriptorBinaryForm(rules, AccessControlSections.Access);
            new FileInfo(target).SetAccessControl(security);
        };
    }

    [UnsupportedOSPlatform("windows")]
    private static Action<string> OnUnix(string path)
    {
        UnixFileMode mode = File.GetUnixFileMode(path);
        if (!OperatingSystem.IsLinux())
        {
            return target => SetMode(target, mode);
        }

        (uint Owner, uint Group)? ids = IdsOf(path);
        (byte[]? posix, byte[]? nfs4) = (Attribute(path, PosixAcl), Attribute(path, Nfs4Acl));
        return target =>
        {
            // Only root may give a file away, and others only to a group that they are in.
            bool hasGroup =
                ids is not var (owner, group)
                || IdsOf(target) == ids
                || Chown(target, owner, group) == 0
                || Chown(target, Unchanged, group) == 0;

            // The new file may have inherited an ACL that the old one did not have.
            _ = posix is null ? RemoveAttribute(target, PosixAcl) : 0;
            bool hasAcl = posix is null || SetAttribute(target, PosixAcl, posix, (nuint)posix.Length, 0) == 0;

            // Rights that were meant for another group, or were the mask of an ACL, shrink to those that everyone has.
            SetMode(target, hasGroup && hasAcl ? mode : mode & (~Group | (UnixFileMode)((int)mode << 3)));
            _ = nfs4 is not null && hasGroup ? SetAttribute(target, Nfs4Acl, nfs4, (nuint)nfs4.Length, 0) : 0;
        };
    }

    // Some file systems give all files one mode and refuse to set it.
    [UnsupportedOSPlatform("windows")]
    private static void SetMode(string path, UnixFileMode mode)
    {
        if (File.GetUnixFileMode(path) != mode)
        {
            File.SetUnixFileMode(path, mode);
        }
    }

    // Unlike that of stat, the layout of statx is the same on every processor: 256 bytes, with the ids at 20 and 24.
    private static (uint Owner, uint Group)? IdsOf(string path)
    {
        Span<uint> status = stackalloc uint[64];
        return Statx(CurrentFolder, path, 0, OwnerAndGroup, status) == 0 ? (status[5], status[6]) : null;
    }

    private static byte[]? Attribute(string path, string name)
    {
        byte[] value = new byte[LargestAclBytes];
        return GetAttribute(path, name, value, LargestAclBytes) is > 0 and var length ? value[..(int)length] : null;
    }

    [LibraryImport("libc", EntryPoint = "statx", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Statx(int folder, string path, int flags, uint mask, Span<uint> status);

    [LibraryImport("libc", EntryPoint = "chown", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Chown(string path, uint owner, uint group);

    [LibraryImport("libc", EntryPoint = "getxattr", StringMarshalling = StringMarshalling.Utf8)]
    private static partial nint GetAttribute(string path, string name, Span<byte> value, nuint size);

    [LibraryImport("libc", EntryPoint = "setxattr", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int SetAttribute(string path, string name, ReadOnlySpan<byte> value, nuint size, int flags);

    [LibraryImport("libc", EntryPoint = "removexattr", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int RemoveAttribute(string path, string name);
}
