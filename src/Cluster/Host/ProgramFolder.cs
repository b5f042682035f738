using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The folder in which a program's shipped files are laid out.</summary>
internal static class ProgramFolder
{
    /// <summary>Copies the files out of the store, so that user code cannot change what the next job is given.</summary>
    public static void LayOut(string folder, ShippedFile[] files, BlobStore blobs)
    {
        try
        {
            foreach (ShippedFile file in files)
            {
                string path = PathOf(folder, file.Name);
                using FileStream blob = blobs.OpenChecked(file.Content);
                File.Copy(blob.Name, path);
                SetExecutable(path, file.IsExecutable);
            }
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException(
                $"Cannot lay out the job's files in the worker's scratch folder '{folder}': {exception.Message}",
                exception
            );
        }
    }

    /// <summary>Where a shipped file goes. The folders above it are made.</summary>
    public static string PathOf(string folder, string name)
    {
        string path = Path.GetFullPath(name, folder);
        if (!path.StartsWith(folder + Path.DirectorySeparatorChar, StringComparison.Ordinal))
        {
            throw new DryadException($"The shipped file '{name}' would lie outside the program's folder.");
        }

        Directory.CreateDirectory(Path.GetDirectoryName(path)!);
        return path;
    }

    public static void SetExecutable(string path, bool isExecutable)
    {
        if (isExecutable && !OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(path, File.GetUnixFileMode(path) | UnixFileMode.UserExecute);
        }
    }
}
