using System.CommandLine;
using System.CommandLine.Help;
using System.CommandLine.Invocation;
using DryadNet;
using DryadNet.Cli;
using DryadNet.Cluster;
using DryadNet.Recording;
using DryadNet.Replaying;

// Before anything else is loaded: a job is waiting for this process.
return args is [HostLauncher.Verb, string socket] ? HostLauncher.Run(socket)
    : args is [ReplayLauncher.Verb, _, _, _, _, ..] ? ReplayLauncher.Run(args[1..])
    : args is [ProgramSupervisor.Verb, .. string[] command] ? ProgramSupervisor.Run(command)
    : RunAsync(args).GetAwaiter().GetResult();

static async Task<int> RunAsync(string[] args)
{
    (string[] own, string[] passed) = SubmitCommand.Split(args);
    var root = new Command("dryad", "Starts and inspects DryadNet clusters.")
    {
        new HelpOption { Recursive = true },
        new VersionOption(),
        UpCommand.Create(),
        HeadCommand.Create(),
        WorkerCommand.Create(),
        SlurmTaskCommand.Create(),
        SubmitCommand.Create(passed),
        WaitCommand.Create(),
        WorkersCommand.Create(),
        JobsCommand.Create(),
        JobCommand.Create(),
        LogsCommand.Create(),
        ReplayCommand.Create(),
        CancelCommand.Create(),
        UiCommand.Create(),
        TableCommand.Create(),
        SchemaCommand.Create(),
        ShowCommand.Create(),
        SimulateCommand.Create(),
    };

    // Kits hold the user's rows, and no daemon removes those of local jobs on time.
    if (LogFolder.ForUser() is { } jobs)
    {
        KitShelf.Trim(jobs.Root);
    }

    // Words that start with @ belong to the command that `up` runs, and name no file of arguments.
    ParseResult parsed = root.Parse(own, new ParserConfiguration { ResponseFileTokenReplacer = null });
    try
    {
        int code = await parsed.InvokeAsync(
            new InvocationConfiguration { EnableDefaultExceptionHandler = false, ProcessTerminationTimeout = null }
        );
        return parsed.Action is ParseErrorAction ? ExitCodes.Usage : code;
    }
    catch (DryadException exception)
    {
        await Console.Error.WriteLineAsync($"dryad: {exception.Message}");
        return ExitCodes.Error;
    }
}

// Declared, so that the ASP.NET generator does not make it public.
internal static partial class Program;
