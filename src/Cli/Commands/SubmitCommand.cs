using System.CommandLine;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cli;

/// <summary><c>dryad submit</c>.</summary>
internal static class SubmitCommand
{
    private const string Name = "submit";
    private const int MostSubmissions = 4;

    // A shorter token could be part of an argument by chance.
    private const int LeastTellingTokenLength = 16;

    /// <summary>
    /// Splits a command line after PROGRAM.dll, if it is that of this command. The words that follow belong to the program, and the
    /// parser must not see them, since they may look like the tool's own options.
    /// </summary>
    public static (string[] Own, string[] Passed) Split(string[] words) =>
        words is [Name, ..] && Array.FindIndex(words, IsAssembly) is >= 0 and int program
            ? (words[..(program + 1)], words[(program + 1)..])
            : (words, []);

    /// <param name="passed">The program's arguments, from <see cref="Split"/>.</param>
    public static Command Create(string[] passed)
    {
        var program = new Argument<string>("program")
        {
            Description = "Its .dll file, whose whole folder is shipped. Every word after it is an argument of the program.",
        };
        program.Validators.Add(result =>
        {
            if (result.Tokens is [{ Value: var path }] && !IsAssembly(path))
            {
                result.AddError(
                    $"'{path}' is neither an option nor a program's .dll file. Use: dryad submit [OPTIONS] PROGRAM.dll [ARGS...]"
                );
            }
        });
        var wait = new Option<bool>("--wait") { Description = "Then go on as `dryad wait --logs`. The id goes to standard error." };
        Option<TimeSpan> retryTime = CommonOptions.Duration(
            "--retry-time",
            "5s",
            TimeSpan.Zero,
            "How long to keep trying while the head does not answer."
        );
        var command = new Command(Name, "Ship a program, have a worker run it, and print its id.") { program, wait, retryTime };
        var access = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                var bundle = new ProgramBundle(parsed.GetValue(program)!);
                ServerAddress address = access.Address(parsed);
                CheckArguments(passed, address.Token);
                using var head = new PatientHead(address, parsed.GetValue(retryTime));
                string[] platforms = await head.CallAsync(ProgramMethods.ListPlatforms, Empty.Value);
                ProgramSpec spec = bundle.Describe(passed, platforms, address.Token);
                await SubmitAsync(head, spec, bundle);
                if (!parsed.GetValue(wait))
                {
                    Console.WriteLine(spec.Id);
                    return ExitCodes.Success;
                }

                await Console.Error.WriteLineAsync($"dryad: Submitted program {spec.Id}.");
                head.Patience = TimeSpan.FromTicks(Math.Max(head.Patience.Ticks, WaitCommand.UsualRetryTime.Ticks));
                return await WaitCommand.ForProgramAsync(head, spec.Id, printsOutput: true);
            }
        );
        return command;
    }

    private static bool IsAssembly(string word) => word.EndsWith(".dll", StringComparison.OrdinalIgnoreCase);

    private static void CheckArguments(string[] arguments, ClusterToken token)
    {
        if (token.Secret.Length >= LeastTellingTokenLength && arguments.Any(word => word.Contains(token.Secret, StringComparison.Ordinal)))
        {
            throw new DryadException(
                "An argument holds the cluster's token, which other users of the worker could then see. Leave it out: "
                    + "DryadContext.Create() finds the cluster and the token by itself."
            );
        }
    }

    private static async Task SubmitAsync(PatientHead head, ProgramSpec spec, ProgramBundle bundle)
    {
        for (int tries = 1; await OfferAsync(head, spec) is [_, ..] missing; tries++)
        {
            if (tries == MostSubmissions)
            {
                throw new DryadException(
                    "The head drops the program's files as fast as they arrive. Submit it when the cluster is quieter."
                );
            }

            foreach (BlobId content in missing)
            {
                if (await head.PutAsync(() => bundle.Open(content)) != content)
                {
                    string name = spec.Files.First(file => file.Content == content).Name;
                    throw new DryadException($"The file '{name}' changed while it was being shipped. Submit the program again.");
                }
            }
        }
    }

    /// <summary>Returns the files that the head lacks. If there are none, it has taken the program.</summary>
    private static async Task<BlobId[]> OfferAsync(PatientHead head, ProgramSpec spec)
    {
        try
        {
            return (await head.CallAsync(ProgramMethods.SubmitProgram, spec)).Missing;
        }
        catch (DryadException exception) when (exception.InnerException is RpcException { StatusCode: not StatusCode.Aborted })
        {
            throw new DryadException(
                $"{exception.Message} The head may have taken the program, so try `dryad job {spec.Id}` before you submit it again.",
                exception
            );
        }
    }
}
