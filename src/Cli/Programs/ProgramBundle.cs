using System.Text.Json;
using System.Text.Json.Nodes;
using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary>
/// A program to submit: the folder that <c>dotnet build</c> or <c>dotnet publish</c> made. All of it is shipped, because only the
/// program knows which of the files it reads.
/// </summary>
internal sealed class ProgramBundle
{
    public const int MostFiles = 10_000;
    public const long MostBytes = 2L << 30;

    private readonly Dictionary<BlobId, FileInfo> _contents = [];
    private readonly FileInfo _assembly;
    private readonly int _runtime;

    /// <exception cref="DryadException">The path does not name a program that <c>dotnet</c> can run.</exception>
    public ProgramBundle(string assembly)
    {
        _assembly = new FileInfo(assembly);
        _runtime = _assembly.Exists
            ? ReadRuntime(Path.ChangeExtension(_assembly.FullName, ".runtimeconfig.json"))
            : throw new DryadException($"There is no file '{_assembly.FullName}'. Build the program, and name its .dll file.");
    }

    /// <summary>Hashes the files that these platforms need. A file that holds the cluster's token is left out.</summary>
    public ProgramSpec Describe(string[] arguments, string[] platforms, ClusterToken token)
    {
        try
        {
            List<ShippedFile> shipped = [];
            foreach ((string name, FileInfo file) in ListFiles([.. platforms.SelectMany(Platforms.Compatible), "any"]))
            {
                if (!HoldsOnly(file, token))
                {
                    using Stream bytes = Open(file);
                    var content = BlobId.Of(bytes);
                    _contents[content] = file;
                    shipped.Add(
                        new ShippedFile(name, content, !OperatingSystem.IsWindows() && file.UnixFileMode.HasFlag(UnixFileMode.UserExecute))
                    );
                }
            }

            return new ProgramSpec(ProgramIds.New(), _assembly.Name, arguments, [.. shipped], _runtime, platforms);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw Unreadable(exception);
        }
    }

    public Stream Open(BlobId content)
    {
        try
        {
            return Open(_contents[content]);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw Unreadable(exception);
        }
    }

    // A named pipe has no length either, and opening it would block.
    private static Stream Open(FileInfo file) => file.Length == 0 ? Stream.Null : file.OpenRead();

    private static bool HoldsOnly(FileInfo file, ClusterToken token) =>
        file.Length - token.Secret.Length is >= 0 and <= 8 && File.ReadAllText(file.FullName).Trim() == token.Secret;

    private int ReadRuntime(string settings)
    {
        try
        {
            JsonNode? options = JsonNode
                .Parse(File.ReadAllText(settings), documentOptions: new JsonDocumentOptions { CommentHandling = JsonCommentHandling.Skip })
                ?["runtimeOptions"];
            JsonNode? framework = options?["framework"] ?? options?["frameworks"]?.AsArray().FirstOrDefault();
            return int.TryParse(((string?)framework?["version"])?.Split('.')[0], out int major)
                ? major
                : throw new DryadException(
                    $"'{settings}' names no installed version of .NET to run on. Publish the program with --self-contained false."
                );
        }
        catch (FileNotFoundException)
        {
            throw new DryadException(
                $"'{_assembly.Name}' is not a program that dotnet can run, since there is no '{settings}'. "
                    + "Name the .dll of an executable project, in the folder that dotnet build or dotnet publish made."
            );
        }
        catch (Exception exception)
            when (exception is IOException or UnauthorizedAccessException or JsonException or InvalidOperationException)
        {
            throw new DryadException($"Cannot read '{settings}': {exception.Message}", exception);
        }
    }

    private DryadException Unreadable(Exception cause) =>
        new($"Cannot read the program's folder '{_assembly.DirectoryName}' to ship it: {cause.Message}", cause);

    private List<(string Name, FileInfo File)> ListFiles(HashSet<string> platforms)
    {
        string folder = _assembly.DirectoryName!;
        List<(string, FileInfo)> files = [];
        long bytes = 0;
        foreach (string path in Directory.EnumerateFiles(folder, "*", SearchOption.AllDirectories))
        {
            string name = Path.GetRelativePath(folder, path).Replace(Path.DirectorySeparatorChar, '/');
            if (name.Split('/') is ["runtimes", string platform, "native" or "lib", _, ..] && !platforms.Contains(platform))
            {
                continue;
            }

            FileInfo file = File.ResolveLinkTarget(path, returnFinalTarget: true) as FileInfo ?? new FileInfo(path);
            files.Add((name, file));
            if (files.Count > MostFiles || (bytes += file.Length) > MostBytes)
            {
                throw new DryadException(
                    $"A program's whole folder is shipped, and '{folder}' holds more than {MostFiles} files or {Figures.Size(MostBytes)}. "
                        + "Publish the program to a folder of its own, and keep its data in shared storage."
                );
            }
        }

        return files;
    }
}
