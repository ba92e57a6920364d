import { Compass } from "lucide-react";
import { lazy, Suspense, useEffect, useRef } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { hasStatus } from "../api/http";
import { useIdentity } from "../api/queries";
import { FlowsPage } from "../flows/FlowsPage";
import { InboxPage } from "../inbox/InboxPage";
import { OverviewPage } from "../overview/OverviewPage";
import { DeadLettersPage } from "../repair/DeadLettersPage";
import { RefusedEventsPage } from "../repair/RefusedEventsPage";
import { RunsPage } from "../runs/RunsPage";
import { Empty, Loaded, Loading } from "../ui/States";
import { Toasts } from "../ui/Toasts";
import { Boundary } from "./Boundary";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

const RunPage = lazy(() => import("../run/RunPage").then(({ RunPage }) => ({ default: RunPage })));
const FlowPage = lazy(() => import("../flows/FlowPage").then(({ FlowPage }) => ({ default: FlowPage })));
const DesignerPage = lazy(() =>
  import("../designer/DesignerPage").then(({ DesignerPage }) => ({ default: DesignerPage })),
);

export function App() {
  const identity = useIdentity();
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  // Tab goes on from the top of a new page, and not through the sidebar again.
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [location]);
  if (hasStatus(identity.error, 401)) return <SignIn />;
  return (
    <Loaded query={identity}>
      {(who) => (
        <div className="shell">
          <a className="skip-link button" href="#main">
            Skip to content
          </a>
          <Sidebar who={who} />
          <main ref={main} id="main" tabIndex={-1}>
            <Boundary key={location}>
              <Suspense fallback={<Loading />}>
                <Routes />
              </Suspense>
            </Boundary>
          </main>
          <Toasts />
        </div>
      )}
    </Loaded>
  );
}

function Routes() {
  return (
    <Switch>
      <Route path="/" component={OverviewPage} />
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage id={id} />}</Route>
      <Route path="/flows" component={FlowsPage} />
      <Route path="/flows/:id">{({ id }) => <FlowPage id={id} />}</Route>
      <Route path="/flows/:id/edit">{({ id }) => <DesignerPage id={id} />}</Route>
      <Route path="/new-flow">{() => <DesignerPage />}</Route>
      <Route path="/inbox" component={InboxPage} />
      <Route path="/dead-letters" component={DeadLettersPage} />
      <Route path="/refused-events" component={RefusedEventsPage} />
      <Empty icon={Compass} title="There is no such page" action={<Link href="/">Go to the overview</Link>} />
    </Switch>
  );
}
