using System.Runtime.InteropServices;

namespace DryadNet.Cli;

/// <summary>Turns SIGINT and SIGTERM into tokens: the first asks for an orderly stop, and a second for a quick one.</summary>
internal sealed class StopSignals : IDisposable
{
    private readonly CancellationTokenSource _stop = new();
    private readonly CancellationTokenSource _quit = new();
    private readonly PosixSignalRegistration[] _registrations;

    /// <param name="ignoresInterrupt">For a child of <c>dryad up</c>, which a terminal's Ctrl+C reaches before its parent is ready.</param>
    public StopSignals(bool ignoresInterrupt = false) =>
        _registrations = [
            PosixSignalRegistration.Create(PosixSignal.SIGTERM, OnSignal),
            PosixSignalRegistration.Create(PosixSignal.SIGINT, ignoresInterrupt ? signal => signal.Cancel = true : OnSignal),
        ];

    /// <summary>Slurm sends SIGTERM twice at the time limit, and means an orderly stop by both.</summary>
    public bool IsUnderSlurm { get; init; }

    public CancellationToken Stop => _stop.Token;

    public CancellationToken Quit => _quit.Token;

    /// <summary>The number of the first signal, or zero.</summary>
    public int Number { get; private set; }

    /// <summary>Ends, without throwing, when the token is cancelled.</summary>
    public static async Task WaitAsync(CancellationToken token) =>
        await Task.Delay(Timeout.Infinite, token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);

    public void QuitNow() => _ = _quit.CancelAsync();

    /// <summary>Also quits when standard input closes, which it does however the parent ends.</summary>
    public void QuitWithParent() =>
        new Thread(() =>
        {
            Console.OpenStandardInput().CopyTo(Stream.Null);
            QuitNow();
        })
        {
            IsBackground = true,
            Name = "DryadNet parent",
        }.Start();

    public void Dispose() => Array.ForEach(_registrations, registration => registration.Dispose());

    private void OnSignal(PosixSignalContext signal)
    {
        signal.Cancel = true;
        if (_stop.IsCancellationRequested)
        {
            if (!IsUnderSlurm || signal.Signal != PosixSignal.SIGTERM)
            {
                QuitNow();
            }

            return;
        }

        Number = signal.Signal == PosixSignal.SIGINT ? 2 : 15;
        _ = _stop.CancelAsync();
    }
}
