using System.Runtime.CompilerServices;

namespace DryadNet.Storage;

/// <summary>
/// A store of files. Paths are absolute and use /, and a folder's path ends in one. Failures are <see cref="IOException"/> or
/// <see cref="UnauthorizedAccessException"/>, to which sources and sinks add what they were doing.
/// </summary>
internal abstract class FileSystem
{
    private static FileSystem? _azure;

    public static FileSystem For(string path) =>
        path.StartsWith(Uris.S3Scheme, StringComparison.Ordinal) ? S3()
        : AzureUri.IsOne(path) ? _azure ??= LoadAzure(path)
        : LocalFileSystem.Of(path);

    public static bool IsFailure(Exception exception) => exception is IOException or UnauthorizedAccessException;

    /// <summary>The file at a path, or null if there is none.</summary>
    public abstract InputFile? Find(string path);

    /// <summary>
    /// The files below a folder, in any order; none if it is missing. Folders that are not to be entered may be left out.
    /// </summary>
    public abstract IEnumerable<InputFile> List(string folder, Func<string, bool> enter);

    /// <summary>Whether a folder exists. On a store of objects, one does for as long as it holds any.</summary>
    public virtual bool HasFolder(string folder) => List(folder, _ => true).Any();

    /// <summary>Whether names in a folder, which need not exist yet, are the same if they differ only in case.</summary>
    public virtual bool IgnoresCase(string folder) => false;

    /// <summary>A relative path of name=value folders as this store can keep it. Reading it gives the same values.</summary>
    public virtual string Storable(string subfolder) => subfolder;

    /// <summary>Notes what <see cref="CheckUnchanged"/> needs to tell a file that grew from one that changed.</summary>
    public virtual InputFile Pin(InputFile file) => file;

    public abstract void CheckUnchanged(InputFile file);

    /// <summary>The file's stored bytes, up to its listed length.</summary>
    public abstract InputStream Open(InputFile file);

    /// <summary>All of a small file, with the version that held those bytes, or null if there is none.</summary>
    public abstract (byte[] Bytes, string Version)? ReadAll(string path);

    /// <summary>Replaces a small file atomically and durably. Returns false, and changes nothing, if the condition does not hold.</summary>
    public abstract bool WriteAll(string path, byte[] bytes, Precondition? condition = null);

    /// <summary>
    /// Creates a small file, whole and durably, unless there is one. Of several writers exactly one succeeds, also if the others are not
    /// DryadNet. Call <see cref="StagingArea.RequireConditionalWrites"/> first, since some object stores ignore the condition.
    /// </summary>
    public virtual bool PutIfAbsent(string path, byte[] bytes) => WriteAll(path, bytes, new Precondition(null));

    /// <summary>Deletes those of the files that exist, and the folders below <paramref name="root"/> that this empties.</summary>
    public abstract void Delete(string root, IEnumerable<string> paths);

    /// <summary>Makes it last that files were published or deleted, in their folders and all above them up to <paramref name="root"/>.</summary>
    public virtual void FlushFolders(string root, IEnumerable<string> paths) { }

    /// <summary>
    /// Joins a job's staging area, whose folder is prefix + token. Those with the prefix that dead jobs left are removed.
    /// </summary>
    public abstract StagingArea OpenStaging(string prefix, string token);

    /// <summary>Makes sure that a staged file cannot be published any more, and says whether it has been. It may be asked twice.</summary>
    public virtual CommitState Settle(StagedFile file, string destination) => CommitState.Unknown;

    /// <summary>Removes a staging area and all that was not published from it.</summary>
    public abstract void RemoveStaging(string prefix, string token);

    // Kept apart, so that the SDK is loaded only by a job that uses it.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static FileSystem S3() => S3FileSystem.Instance;

    // Workers get all of a program's assemblies, so they find it by the same name.
    private static FileSystem LoadAzure(string path) =>
        Type.GetType("DryadNet.Storage.AzureFileSystem, DryadNet.Azure") is { } type
            ? (FileSystem)Activator.CreateInstance(type)!
            : throw new DryadPlanException(
                $"'{path}' is in Azure Storage, which needs the package DryadNet.Azure. "
                    + "Add it to the program: dotnet add package DryadNet.Azure"
            );
}

/// <summary>What must be at a path for a write to go ahead.</summary>
/// <param name="Version">The version of the file, or null for no file.</param>
internal sealed record Precondition(string? Version);
