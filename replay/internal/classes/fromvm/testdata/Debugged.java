import com.sun.jdi.Bootstrap;
import com.sun.jdi.Method;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.EventRequest;
import java.util.Map;

/** Debugs itself: it sets a breakpoint on every line of a method that has run, and so is rewritten. */
public class Debugged {
    int total;

    int watched() {
        String text = "constant";
        total++;
        return text.length();
    }

    int hot(int n) { return total + n; }

    public static void main(String[] args) throws Exception {
        Debugged d = new Debugged();
        d.watched();
        AttachingConnector attach = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(c -> c.name().endsWith("ProcessAttach")).findFirst().get();
        Map<String, Connector.Argument> arguments = attach.defaultArguments();
        arguments.get("pid").setValue(Long.toString(ProcessHandle.current().pid()));
        VirtualMachine vm = attach.attach(arguments);
        Method watched = vm.classesByName("Debugged").get(0).methodsByName("watched").get(0);
        for (var line : watched.allLineLocations()) {
            BreakpointRequest request = vm.eventRequestManager().createBreakpointRequest(line);
            request.setSuspendPolicy(EventRequest.SUSPEND_NONE);
            request.enable();
        }
        int sum = 0;
        for (int n = 0; n < 1_000_000; n++) sum += d.hot(n);
        System.out.println(sum);
    }
}
