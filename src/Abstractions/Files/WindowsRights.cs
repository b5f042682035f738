using System.Runtime.Versioning;
using System.Security.AccessControl;
using System.Security.Principal;

namespace DryadNet;

/// <summary>Access control lists that do what the modes 600 and 700 do elsewhere. The system and administrators stand for root.</summary>
[SupportedOSPlatform("windows")]
internal static class WindowsRights
{
    // An entry may also hold the rights GENERIC_ALL, GENERIC_WRITE and GENERIC_READ, for which .NET has no names.
    private const FileSystemRights Changing =
        FileSystemRights.WriteData
        | FileSystemRights.AppendData
        | FileSystemRights.ChangePermissions
        | FileSystemRights.TakeOwnership
        | (FileSystemRights)0x5000_0000;
    private const FileSystemRights Reading = FileSystemRights.ReadData | unchecked((FileSystemRights)0x9000_0000);

    private static readonly SecurityIdentifier[] Trusted =
    [
        CurrentUser(),
        new(WellKnownSidType.LocalSystemSid, null),
        new(WellKnownSidType.BuiltinAdministratorsSid, null),
    ];

    public static DirectoryInfo CreateFolder(string path)
    {
        var folder = new DirectoryInfo(path);
        if (!folder.Exists)
        {
            folder.Parent?.Create();
            folder.Create(Private(new DirectorySecurity(), InheritanceFlags.ContainerInherit | InheritanceFlags.ObjectInherit));
        }

        return folder;
    }

    public static FileStream CreateFile(string path, FileShare share, FileOptions options, FileAccess access) =>
        new FileInfo(path).Create(
            FileMode.CreateNew,
            FileSystemRights.Write | (access == FileAccess.Write ? 0 : FileSystemRights.Read),
            share,
            bufferSize: 1,
            options,
            Private(new FileSecurity(), InheritanceFlags.None)
        );

    /// <summary>An owner can always give itself rights. CREATOR OWNER is whoever makes a file, and so gives nobody a way in.</summary>
    public static bool OthersCanChange(string folder)
    {
        DirectorySecurity security = new DirectoryInfo(folder).GetAccessControl(AccessControlSections.Access | AccessControlSections.Owner);
        return !Trusted.Contains(security.GetOwner(typeof(SecurityIdentifier)))
            || Granted(security, Changing)
                .Any(who => !Trusted.Contains(who) && !who.IsWellKnown(WellKnownSidType.CreatorOwnerSid) && who.Value != "S-1-3-4"); // OWNER RIGHTS
    }

    public static bool EveryoneCanRead(FileStream file) =>
        Granted(file.GetAccessControl(), Reading)
            .Any(who =>
                who.IsWellKnown(WellKnownSidType.WorldSid)
                || who.IsWellKnown(WellKnownSidType.AuthenticatedUserSid)
                || who.IsWellKnown(WellKnownSidType.BuiltinUsersSid)
            );

    private static SecurityIdentifier CurrentUser()
    {
        using var identity = WindowsIdentity.GetCurrent();
        return identity.User!;
    }

    private static T Private<T>(T security, InheritanceFlags inheritance)
        where T : FileSystemSecurity
    {
        security.SetAccessRuleProtection(isProtected: true, preserveInheritance: false);
        foreach (SecurityIdentifier who in Trusted)
        {
            security.AddAccessRule(
                new FileSystemAccessRule(who, FileSystemRights.FullControl, inheritance, PropagationFlags.None, AccessControlType.Allow)
            );
        }

        return security;
    }

    private static IEnumerable<SecurityIdentifier> Granted(FileSystemSecurity security, FileSystemRights any) =>
        security
            .GetAccessRules(includeExplicit: true, includeInherited: true, typeof(SecurityIdentifier))
            .Cast<FileSystemAccessRule>()
            .Where(rule => rule.AccessControlType == AccessControlType.Allow && (rule.FileSystemRights & any) != 0)
            .Select(rule => (SecurityIdentifier)rule.IdentityReference);
}
